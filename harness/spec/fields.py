"""The building blocks of the profile's models."""

import difflib
import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainValidator,
    WithJsonSchema,
)
from pydantic_core import core_schema

from harness.spec import units

_NUMBER = r"\s*[0-9_.,]*[0-9]\s*"
_LEAST_LIKENESS = 0.75


def text_schema(unit_pattern: str, example: str) -> dict[str, Any]:
    return {"type": "string", "pattern": f"^{_NUMBER}({unit_pattern})$", "examples": [example]}


_TIME_UNITS = "|".join(units.SECONDS)
DURATION_SCHEMA: dict[str, Any] = {
    "type": "string",
    "pattern": f"^(({_NUMBER}({_TIME_UNITS}))+|P[0-9D]*T[0-9.HMS]+)$",
    "examples": ["80ms"],
}
_RATE_SCHEMA = text_schema(rf"k?\s*([rtq]p[sm]|[a-z]*\s*(/|per)\s*({_TIME_UNITS}))", "60/s")
_SHARE_SCHEMA = {"anyOf": [text_schema("%", "0.1%"), {"const": 0}]}

Duration = Annotated[float, BeforeValidator(units.parse_duration), WithJsonSchema(DURATION_SCHEMA)]
PositiveDuration = Annotated[Duration, Field(gt=0)]
Rate = Annotated[float, BeforeValidator(units.parse_rate), WithJsonSchema(_RATE_SCHEMA)]
Size = Annotated[
    int,
    BeforeValidator(units.parse_size),
    WithJsonSchema(text_schema("[KMG]i|([KMG]i?)?B|bytes?", "64KiB")),
]
Share = Annotated[float, BeforeValidator(units.parse_share), WithJsonSchema(_SHARE_SCHEMA)]
Factor = Annotated[float, BeforeValidator(units.parse_factor)]
Cpus = Annotated[
    int | float,
    PlainValidator(units.parse_cpus),
    WithJsonSchema({"anyOf": [{"type": "number"}, text_schema("m", "1500m")]}),
]


def whole(least: int, most: int) -> Any:
    """Goes in `Annotated[int, ...]`. Pydantic's own reading would take 10.000 for 10."""

    def parse(value: object) -> int:
        if not least <= (count := units.parse_whole(value)) <= most:
            raise ValueError(f"{units.quote(value)} is out of range. Write {least} to {most:,}.")
        return count

    number = {"type": "integer", "minimum": least, "maximum": most}
    return GetPydanticSchema(
        lambda *_: core_schema.no_info_plain_validator_function(parse),
        lambda *_: {"anyOf": [number, text_schema("k?", "10k")]},
    )


Count = Annotated[int, whole(1, 1_000_000_000)]


def key_spelling(key: object) -> str:
    """The one spelling of a key or a resource's name: `Caller-Ran` is `caller_ran`."""
    return str(key).strip().lower().replace("-", "_")


Name = Annotated[str, BeforeValidator(key_spelling)]
Lowercase = BeforeValidator(lambda word: str(word).strip().lower())


def shorthand_for(key: str) -> Callable[[Any], Any]:
    """Lets a plain value stand for a mapping that holds only `key`."""
    return lambda value: value if isinstance(value, dict | BaseModel) else {key: value}


def suggest(word: str, choices: Iterable[str]) -> str:
    """Guesses only at a slip of the finger. A name with other digits is another thing."""
    known, digits = list(choices), re.findall(r"\d", word)
    alike = [each for each in known if re.findall(r"\d", each) == digits]
    if close := difflib.get_close_matches(word, alike, n=1, cutoff=_LEAST_LIKENESS):
        return f"Did you mean {close[0]!r}?"
    return f"Use one of: {', '.join(known)}."


class Section(BaseModel):
    """A mapping in a profile. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
