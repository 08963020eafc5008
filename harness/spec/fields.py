"""The building blocks of the profile's models."""

import difflib
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, WithJsonSchema

from harness.spec import units

_NUMBER = r"^\s*[0-9_]*[.,]?[0-9]+\s*"


def text_schema(unit_pattern: str, example: str) -> dict[str, Any]:
    return {"type": "string", "pattern": f"{_NUMBER}({unit_pattern})$", "examples": [example]}


DURATION_SCHEMA = text_schema("us|ms|s|m|h", "80ms")
_SHARE_SCHEMA = {"anyOf": [text_schema("%", "0.1%"), {"const": 0}]}

Duration = Annotated[float, BeforeValidator(units.parse_duration), WithJsonSchema(DURATION_SCHEMA)]
PositiveDuration = Annotated[Duration, Field(gt=0)]
Rate = Annotated[
    float, BeforeValidator(units.parse_rate), WithJsonSchema(text_schema("/(ms|s|m|h)", "60/s"))
]
Size = Annotated[
    int, BeforeValidator(units.parse_size), WithJsonSchema(text_schema("([KMG]i?)?B", "64KiB"))
]
Share = Annotated[float, BeforeValidator(units.parse_share), WithJsonSchema(_SHARE_SCHEMA)]
Factor = Annotated[float, BeforeValidator(units.parse_factor)]
Cpus = Annotated[
    int | float,
    PlainValidator(units.parse_cpus),
    WithJsonSchema({"anyOf": [{"type": "number"}, text_schema("m", "1500m")]}),
]
Count = Annotated[int, Field(ge=1, le=1_000_000_000)]


def key_spelling(key: object) -> str:
    """The one spelling of a key or a resource's name: `Caller-Ran` is `caller_ran`."""
    return str(key).strip().lower().replace("-", "_")


Name = Annotated[str, BeforeValidator(key_spelling)]
Lowercase = BeforeValidator(lambda word: str(word).strip().lower())


def shorthand_for(key: str) -> Callable[[Any], Any]:
    """Lets a plain value stand for a mapping that holds only `key`."""
    return lambda value: value if isinstance(value, dict | BaseModel) else {key: value}


def suggest(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    if close := difflib.get_close_matches(word, known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Use one of: {', '.join(known)}."


class Section(BaseModel):
    """A mapping in a profile. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
