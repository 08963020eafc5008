"""Reads a format whose fields have names: from a table, or from JSON on each line."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial, reduce
from operator import getitem
from pathlib import Path

import polars as pl

from harness.importers.logs.format import Format, read
from harness.importers.logs.layouts import Syntax, cell_pattern
from harness.importers.logs.model import Reading
from harness.importers.logs.skimming import Lines
from harness.importers.options import FitOptions
from harness.tables.blocks import Block, line_blocks
from harness.tables.table import TEXT, Rows, Table, lines_of

Keys = tuple[str, ...]  # From the outermost object inwards.


def read_table(table: Table, form: Format, options: FitOptions, ragged: bool = False) -> Reading:
    """Parts that the table has no column for are left out. If `ragged`, rows may be too long."""
    places = {part: table.position(name) for part, name in form.fields.items()}
    columns = {part: name for part, name in form.fields.items() if places[part] is not None}
    names = list(dict.fromkeys(columns.values()))

    def rows(block: Block) -> Rows:
        every = table.rows(block, names, options.skip_bad_rows, not ragged)
        return every if form.unwanted is None else every.without(form.unwanted)

    cell, separator = cell_pattern(table.separator), re.escape(table.separator)
    patterns = [f"^(?:{cell}{separator}){{{places[part]}}}(?P<{part}>{cell})" for part in columns]
    syntax = Syntax(patterns, table.separator, is_table=True)
    return read(form, Lines(table.cut, rows, table.split, syntax), columns, options)


def read_json(path: Path, form: Format, keys: Mapping[str, Keys], options: FitOptions) -> Reading:
    """`keys` lead to each of the format's fields."""

    def rows(block: Block) -> Rows:
        return json_rows(lines_of(path, block, options.skip_bad_rows), form, keys)

    def fields(block: Block, names: Sequence[str]) -> pl.DataFrame:
        lines = lines_of(path, block, options.skip_bad_rows)
        return _decoded(lines, {name: keys[name] for name in names}).frame

    patterns = [
        rf'"{re.escape(keys[name][-1])}" *: *(?P<{part}>"[^"]*"|[^,}}]*)'
        for part, name in form.fields.items()
    ]
    syntax = Syntax(patterns, ",", ":", accepts=partial(_is_the_value, form, keys))
    lines = Lines(partial(line_blocks, path), rows, fields, syntax)
    return read(form, lines, form.fields, options)


def _is_the_value(form: Format, keys: Mapping[str, Keys], match: re.Match[str]) -> bool:
    """Objects within each other may have the same key. Changing this value shows whose it is."""
    part, line = str(match.lastgroup), match.string
    try:
        record = json.loads(f"{line[: match.start(part)]}[true]{line[match.end(part) :]}")
        return bool(reduce(getitem, keys[form.fields[part]], record) == [True])
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


def json_rows(lines: Rows, form: Format, keys: Mapping[str, Keys]) -> Rows:
    """Unless the format says which rows are unwanted, they are those that have no time taken."""
    wanted = {name: keys[name] for name in form.fields.values()}
    if form.unwanted is not None:
        return _decoded(lines, wanted).without(form.unwanted)
    rows = _decoded(lines.without(~pl.col(TEXT).str.contains(r'^\{|"\}$')), wanted)
    return rows.without(pl.col(form.fields["took"]).is_null() & pl.col(TEXT).is_not_null())


def _decoded(rows: Rows, wanted: Mapping[str, Keys]) -> Rows:
    """Adds these values of each line's object, as text. A broken line has none, and no text."""

    def shape(paths: Sequence[Keys]) -> pl.DataType:
        inner = {keys[0]: [k[1:] for k in paths if k[:1] == keys[:1]] for keys in paths if keys}
        return (
            pl.Struct({key: shape(rest) for key, rest in inner.items()}) if inner else pl.String()
        )

    def value(keys: Keys) -> pl.Expr:
        return value(keys[:-1]).struct[keys[-1]] if keys else pl.col("object")

    lines = rows.frame[TEXT]
    with suppress(pl.exceptions.PolarsError):
        if lines.str.ends_with("}").all():
            rows = rows.adding(lines.str.json_decode(shape([*wanted.values()])).alias("object"))
            return rows.adding(*(value(keys).alias(name) for name, keys in wanted.items()))
    # The slow way finds the line that is broken, and lets a key hold another type in some.
    whole = lines.str.json_path_match("$").is_not_null()
    rows.refuse(~whole.to_numpy(), TEXT, "but must be one whole JSON object. Remove the line.")
    paths = {name: "$" + "".join(f"[{key!r}]" for key in keys) for name, keys in wanted.items()}
    values = (lines.str.json_path_match(at).alias(name) for name, at in paths.items())
    return rows.adding(*values, pl.when(whole).then(TEXT))
