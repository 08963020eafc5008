"""Tells the format of a log whose fields have names: a table, or JSON as lines or as one list."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from harness.errors import InputError, quote
from harness.importers.logs import known
from harness.importers.logs.fields import Keys, json_rows, read_json, read_table
from harness.importers.logs.format import HTTP_FAILURE, Format, read
from harness.importers.logs.lines import STAMP, nginx_unit
from harness.importers.logs.model import Reading
from harness.importers.options import FitOptions, Marks
from harness.importers.times import UNIT_WORDS, unit_in_name
from harness.tables.blocks import read_text
from harness.tables.table import (
    LINE,
    TEXT,
    Rows,
    Table,
    column_key,
    find_table,
    open_table,
)

_UNIT = f"(?:(?:in)?(?:{'|'.join(UNIT_WORDS.values())}))?"
_ANY_FAILURE = rf"{HTTP_FAILURE}|(?i)^(?:false|ko|error|fail(?:ed|ure)?)$"


def usual_fields(names: Iterable[str]) -> dict[str, str]:
    """The field that holds each part, going by names alone. Outer keys come before inner ones."""
    by_depth = sorted(names, key=lambda name: name.count("."))
    found: dict[str, str] = {}
    for part, choices in known.USUAL_NAMES.items():
        ending = _UNIT if part in ("stamp", "took") else ""
        for choice in choices:
            for name in by_depth:
                keys = map(column_key, (name.replace(".", ""), name.rpartition(".")[2]))
                if "upstream" not in name and any(
                    re.fullmatch(f"(?:{choice}){ending}", k) for k in keys
                ):
                    found.setdefault(part, name)
    return found


def _chosen_fields(options: FitOptions) -> dict[str, str]:
    chosen = (options.time_column, options.duration_column, options.name_column)
    return {
        part: name for part, name in zip(("stamp", "took", "name"), chosen, strict=True) if name
    }


def recognise_table(path: Path, head: Sequence[str], options: FitOptions) -> Reading | None:
    if found := re.match(r'"?\d{19}"?([,;\t|]) ?"?\d{1,3}"?\1 ?"?\d+"?\1', head[0]):
        return read_table(Table(path, found[1], known.VEGETA_COLUMNS, 0), known.VEGETA, options)
    if table := find_table(path, set(map(column_key, known.HEY.fields.values())).issubset):
        return read_table(table, known.HEY, options)
    chosen = _chosen_fields(options)
    if options.time_column and options.time_column == options.duration_column:
        raise InputError(f"{path}: --time-column needs a --duration-column that differs from it.")

    def is_header(keys: set[str]) -> bool:
        given = {part: name for part, name in chosen.items() if column_key(name) in keys}
        if len(keys) < 2 or given != chosen:
            return False
        return {"stamp", "took"} <= (usual_fields(keys) | given).keys()

    if not (table := find_table(path, is_header)):
        return None
    # Units are read from the names as the file spells them.
    fields = usual_fields(table.columns) | chosen
    fields = {part: table.columns[table.position(name) or 0] for part, name in fields.items()}
    if not {"stamp", "took"} <= fields.keys():
        return None
    marks: Marks = (
        "end" if re.search(r"(?i)(^|[\W_])(end|finish|complet)", fields["stamp"]) else "start"
    )
    unit = unit_in_name(fields["took"])
    form = Format("CSV", marks, unit, fields=fields, failure=_ANY_FAILURE, names_are_raw=False)
    reading = read_table(table, form, options)
    if not options.time_marks and not re.search(r"(?i)start|arriv|beg[iau]n", fields["stamp"]):
        reading.notes.append(
            f"Time stamps are read as the {marks}s of requests. "
            "--time-marks start or end says which they are."
        )
    return reading


def refuse_missing_columns(path: Path, options: FitOptions) -> None:
    if options.time_column:
        open_table(path, list(_chosen_fields(options).values()))


def recognise_json(path: Path, head: Sequence[str], options: FitOptions) -> Reading | None:
    records = [record for record in map(_object, head) if record]
    opens_more = re.match(r"\[\s*(\{|$)|\{$", head[0]) or (head[0][0] == "{" and not records)
    if not (opens_more or (len(head) == len(records) == 1 and _list_in(records[0]))):
        if not records:
            return None
        return read_json(path, *_described(path, records, "end", options), options)
    if not (records := _list_in(document := _document(path))):
        return None
    is_actuators = "exchanges" in document or "traces" in document
    form, keys = _described(path, records, "start" if is_actuators else None, options)
    lines = pl.DataFrame({TEXT: list(map(json.dumps, records))}).with_row_index(LINE, 1)
    items = Rows(path, lines, lenient=options.skip_bad_rows, noun="item")
    # Not before they are gathered, which is where a bad one gets its advice.
    rows = (json_rows(each, form, keys) for each in [items])
    return read(form, rows, form.fields, options)


def _described(
    path: Path, records: Sequence[Any], marks: Marks | None, options: FitOptions
) -> tuple[Format, dict[str, Keys]]:
    found = [leaf for record in records[:2000] for leaf in _leaves(record)]
    keys = {".".join(keys): keys for keys, _ in found}
    dated = (".".join(keys) for keys, value in found if re.fullmatch(STAMP, str(value)))
    form = _json_format(path, keys, next(dated, None), marks, options)
    values = [str(value) for keys, value in found if ".".join(keys) == form.fields["took"]]
    return replace(form, unit=form.unit or nginx_unit(keys[form.fields["took"]][-1], values)), keys


def _object(line: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(line, parse_float=str) if line.startswith("{") else None


def _document(path: Path) -> Any:
    try:
        return json.loads(read_text(path), parse_float=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). Export it again.") from None


def _list_in(document: Any) -> list[Any]:
    """The longest list of objects: the document itself, or one of its values."""
    lists = document.values() if isinstance(document, dict) else [document]
    objects = (each for each in lists if isinstance(each, list))
    return max((x for x in objects if all(isinstance(i, dict) for i in x)), key=len, default=[])


def _leaves(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict) and len(keys) < 4:
        yield keys, None
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, key))
    elif value is not None and not isinstance(value, list):
        yield keys, value


def _json_format(
    path: Path,
    keys: Mapping[str, Keys],
    dated: str | None,
    marks: Marks | None,
    options: FitOptions,
) -> Format:
    objects = {".".join(each[:-1]) for each in keys.values()}
    plain = [name for name in keys if name not in objects]
    usual = ({"stamp": dated} if dated else {}) | usual_fields(plain)
    chosen = _chosen_fields(options)
    for part, name in chosen.items():
        endings = (key for key in plain if f".{key}".lower().endswith(f".{name}".lower()))
        chosen[part] = min(endings, key=len, default=name)
    for sign, form in {} if "took" in chosen else known.JSON.items():
        fields = usual | {p: name for p, name in form.fields.items() if name in plain} | chosen
        own = (form.fields[part] for part in ("stamp", "took") if part in form.fields)
        if sign in keys and "stamp" in fields and set(own) <= set(plain):
            return replace(form, fields=fields, marks=_marks(fields["stamp"], form.marks))
    fields = usual | chosen
    if not {"stamp", "took"} <= fields.keys() or not set(fields.values()) <= set(plain):
        raise InputError(
            f"{path} is JSON, but it is unclear which keys hold a request's time stamp and its "
            f"time taken. Pass --time-column and --duration-column. Its keys include "
            f"{', '.join(map(quote, plain[:20]))}."
        )
    marks = _marks(fields["stamp"], marks)
    return Format("JSON", marks, unit_in_name(fields["took"]), fields=fields, failure=_ANY_FAILURE)


def _marks(stamp: str, usual: Marks | None) -> Marks | None:
    return "start" if re.search(r"(?i)start|arriv|beg[iau]n", stamp) else usual
