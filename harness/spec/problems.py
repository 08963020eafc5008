"""Rewords pydantic's findings as a place, a problem and a fix."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from harness.spec.consistency import Problem
from harness.spec.fields import Section, suggest
from harness.spec.profile import Profile
from harness.spec.slo import TaskSlo
from harness.spec.steps import Path
from harness.spec.units import quote

_SHORTHANDS = (("fixed",), ("sizes",))
_SPLIT_NUMBER = (
    "a comma inside {braces} starts a new key. Use a dot for decimals, and nothing between "
    "thousands."
)
_FIXES = {
    "missing": "missing. Add this key.",
    "list_type": "this must be a list. Start each item with `- `, or put them in [brackets].",
    "model_type": "this must be a mapping. Write `key: value` pairs.",
    "dict_type": "this must be a mapping. Write `key: value` pairs.",
    "too_short": "this is empty. Give at least one item.",
    "bool_parsing": "write true or false.",
}


def problems_in(error: ValidationError, model: type[BaseModel]) -> Iterator[Problem]:
    for finding in error.errors():
        path = tuple(part for part in finding["loc"] if part != "[key]")
        # `wait: 80ms` is short for `wait: {fixed: 80ms}`; name what the user wrote.
        yield path[:-1] if path[-1:] in _SHORTHANDS else path, _reword(finding, path, model)


def unknown_key(path: Path, model: type[BaseModel]) -> str:
    for key in path[:-1]:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if key in fields:
            model = _model_within(fields[str(key)].annotation) or model
    known = [field.alias or name for name, field in model.model_fields.items()]
    percentiles = ["p99", "p99.9"] if issubclass(model, TaskSlo) else []
    key = str(path[-1])
    if key[:1].isdigit():
        return _SPLIT_NUMBER
    if key in ("wait", "cpu") and "steps" in known and model is not Profile:
        return f"this belongs in a step, as in `steps: [{{{key}: ...}}]`."
    if key in _keys_anywhere() and not {f"{key}s", key.removesuffix("s")} & {*known}:
        return f"this key belongs elsewhere. Here, use one of: {', '.join(percentiles + known)}."
    return f"unknown key. {suggest(key, percentiles + known)}"


def _keys_anywhere(model: type[BaseModel] = Section) -> set[str]:
    own = {field.alias or name for name, field in model.model_fields.items()}
    return own.union(*map(_keys_anywhere, model.__subclasses__()))


def _reword(finding: ErrorDetails, path: Path, model: type[BaseModel]) -> str:
    if finding["type"] == "value_error":
        return str(finding["ctx"]["error"])
    if finding["type"] == "extra_forbidden":
        return unknown_key(path, model)
    if finding["type"] == "too_long":
        return f"this has too many entries. Keep to {finding['ctx']['max_length']:,} or fewer."
    if finding["type"] in _FIXES:
        return _FIXES[finding["type"]]
    rule = finding["msg"].partition(", unable")[0].replace("Input should", "It should")
    return f"{quote(finding['input'])} does not fit. {rule}."


def _model_within(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and not get_args(annotation):
        return annotation if issubclass(annotation, BaseModel) else None
    return next(filter(None, map(_model_within, get_args(annotation))), None)


def show_path(path: Path) -> str:
    text = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return text.removeprefix(".")[:120]
