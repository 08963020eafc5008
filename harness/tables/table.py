"""Reads delimited files as people save them, a block at a time, and says where they are wrong."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harness.errors import InputError, quote
from harness.tables.blocks import (
    HEAD_LINES,
    Block,
    Surveyor,
    line_blocks,
    read_ahead,
    read_head,
    survey,
)

SEPARATORS = ",;\t|"
LINE, TEXT = "line number", "the text"
_SURPLUS = "surplus cell"


class BadRowError(InputError):
    """A row that a lenient reading would skip."""


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """What is left of a column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[^\w%.]|_", "", name.casefold())


@dataclass(frozen=True)
class Rows:
    """Some rows of a file: columns of text, and the line that each row came from.

    If `lenient`, a bad value reads as NaN, and the caller must count and report those.
    """

    path: Path
    frame: pl.DataFrame
    separator: str = ","
    lenient: bool = False
    left_out: int = 0
    noun: str = "line"

    def text(self, column: str) -> pl.Series:
        return self.frame[column].cast(pl.String).fill_null("").str.strip_chars()

    def where(self, keep: pl.Series | pl.Expr) -> "Rows":
        return replace(self, frame=self.frame.filter(keep))

    def without(self, unwanted: pl.Expr) -> "Rows":
        """The other rows, with these counted as `left_out`."""
        count = self.frame.select(unwanted).to_series().sum()
        if not count:
            return self
        return replace(self.where(~unwanted), left_out=self.left_out + int(count))

    def adding(self, *columns: pl.Expr | pl.Series) -> "Rows":
        return replace(self, frame=self.frame.with_columns(columns))

    def renamed(self, names: Mapping[str, str]) -> "Rows":
        return replace(self, frame=self.frame.rename(dict(names), strict=False))

    def error(self, row: int, column: str, problem: str) -> InputError:
        value = self.text(column)[row]
        found = f"{column} is {quote(value) if value else 'empty'}"
        return InputError(f"{self.path}, {self.noun} {self.frame[LINE][row]}: {found}, {problem}")

    def refuse(self, bad: NDArray[np.bool_], column: str, problem: str) -> None:
        if not self.lenient and bad.any():
            raise BadRowError(*self.error(int(bad.argmax()), column, problem).args)

    def numbers(self, column: str) -> NDArray[np.float64]:
        """A column of finite numbers that are zero or more, with decimal points or commas."""
        values = self.frame[column].cast(pl.Int64, strict=False)
        if values.has_nulls() and self.separator != ";":
            values = self.frame[column].cast(pl.Float64, strict=False)
        if values.has_nulls():
            values = self._with_decimal_points(column)
        numbers: NDArray[np.float64] = values.cast(pl.Float64, strict=False).to_numpy()
        bad = ~((numbers >= 0) & (numbers < np.inf))
        self.refuse(
            bad,
            column,
            "but must be a plain number, zero or more, with no unit or thousands separator. "
            "Correct or remove the row.",
        )
        return np.where(bad, np.nan, numbers) if self.lenient else numbers

    def _with_decimal_points(self, column: str) -> pl.Series:
        text = self.text(column)
        commas, points = (text.str.contains(mark, literal=True) for mark in ",.")
        marked = commas if commas.any() or self.separator != ";" else points
        if not marked.any():
            return text
        could_be_thousands = text.filter(marked).str.contains(r"^[1-9]\d{0,2}([.,]\d{3})+$").all()
        decimals_throughout = marked.all() and self.separator == ";"
        if (commas.any() and points.any()) or (could_be_thousands and not decimals_throughout):
            raise self.error(
                (commas & points if (commas & points).any() else marked).arg_true()[0],
                column,
                "which may hold a decimal mark or a thousands separator. Save the column "
                "without thousands separators, and with the same decimals in every row.",
            )
        return text.str.replace(",", ".", literal=True)


@dataclass(frozen=True)
class Table:
    """The layout of a delimited file. `header_line` is 0 if it has no header."""

    path: Path
    separator: str
    columns: Sequence[str]
    header_line: int

    def position(self, name: str) -> int | None:
        found = [i for i, have in enumerate(self.columns) if column_key(have) == column_key(name)]
        if len(found) > 1:
            raise InputError(
                f"{self.path}, line {self.header_line}: {len(found)} columns are called "
                f"{quote(name)}. Rename or remove all but one."
            )
        return found[0] if found else None

    def blocks(
        self, names: Sequence[str], lenient: bool = False, check_width: bool = True
    ) -> Iterator[Rows]:
        """The `rows` of each block that has any."""
        every = (self.rows(block, names, lenient, check_width) for block in read_ahead(self.cut()))
        return (rows for rows in every if rows.frame.height)

    def cut(self, surveyor: Surveyor = survey) -> Iterator[Block]:
        return line_blocks(self.path, surveyor, self.header_line, quoted=True)

    def rows(
        self, block: Block, names: Sequence[str], lenient: bool = False, check_width: bool = True
    ) -> Rows:
        """Those of the named columns that exist, without empty rows and repeated headers.

        The first name must exist. Without `check_width`, a row may have cells beyond the header's.
        """
        rows = Rows(self.path, self.split(block, names, check_width), self.separator, lenient)
        rows = self._without_filler(rows, names[0], block)
        if check_width and rows.frame[_SURPLUS].count():
            return self._without_long_rows(rows, names[0])
        return rows

    def split(self, block: Block, names: Sequence[str], surplus: bool = False) -> pl.DataFrame:
        wanted = {name: at for name in names if (at := self.position(name)) is not None}
        if surplus:  # A spare column catches rows that are too long.
            wanted[_SURPLUS] = len(self.columns)
        is_spaced = f'{self.separator} "'.encode() in block.data[: 1 << 16].tobytes()
        if not (block.quotes % 2 or is_spaced):
            with suppress(pl.exceptions.PolarsError):
                places = sorted(set(wanted.values()))
                frame = block.parse(self.separator, len(self.columns) + 1, places, quoted=True)
                lines = block.first_lines(frame.height, self.separator)
                if lines.size == frame.height:
                    named = {name: frame[str(at)] for name, at in wanted.items()}
                    return pl.DataFrame(named | {LINE: lines})
        return self._split_loosely(block, wanted)

    def _split_loosely(self, block: Block, wanted: Mapping[str, int]) -> pl.DataFrame:
        """The slow way, for quotes that follow a space or stand inside a cell."""
        # An open quote swallows the extra empty line, which is how it shows.
        source = (line + "\n" for line in [*block.text_lines(), ""])
        reader = csv.reader(source, delimiter=self.separator, skipinitialspace=True)
        records, line, end_line = [], block.first_line, block.first_line + block.line_count
        try:
            while line < end_line:
                cells = next(reader)
                if block.first_line + reader.line_num > end_line:
                    raise csv.Error
                picked = (cells[at] if at < len(cells) else None for at in wanted.values())
                records.append((*picked, line))
                line = block.first_line + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{self.path}, line {line}: a quote is never closed. Close it, or remove the row."
            ) from error
        schema = pl.Schema([*((name, pl.String()) for name in wanted), (LINE, pl.Int64())])
        return pl.DataFrame(records, schema=schema, orient="row")

    def _without_filler(self, rows: Rows, column: str, block: Block) -> Rows:
        whole_numbers = rows.frame[column].cast(pl.Int64, strict=False)
        if not whole_numbers.has_nulls():
            return rows.adding(whole_numbers)
        suspects = rows.text(column).str.strip_prefix("\ufeff").is_in(["", *self.columns])
        if not suspects.any():
            return rows
        lines = block.text_lines()
        filler = {"", column_key("".join(self.columns))}
        dropped = [
            line
            for line in rows.frame[LINE].filter(suspects)
            if column_key(lines[line - block.first_line]) in filler
        ]
        return rows.where(~pl.col(LINE).is_in(dropped))

    def _without_long_rows(self, rows: Rows, column: str) -> Rows:
        fits = rows.text(_SURPLUS) == ""
        rows.refuse(
            ~fits.to_numpy(),
            _SURPLUS,
            f"beyond the header's {len(self.columns)} columns. Put quotes around values that "
            f"hold {self.separator!r}, such as numbers with decimal commas.",
        )
        return rows.adding(pl.when(fits).then(pl.col(column)))


def lines_of(path: Path, block: Block, lenient: bool) -> Rows:
    """The lines that are not blank, in the column `TEXT`."""
    lines = block.lines().str.strip_chars(" \t\r\ufeff")
    frame = pl.DataFrame({TEXT: lines}).with_row_index(LINE, block.first_line)
    return Rows(path, frame, lenient=lenient).where(pl.col(TEXT) != "")


def _candidate_headers(path: Path) -> Iterator[Table]:
    for number, line in enumerate(read_head(path), start=1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            yield Table(path, separator, [cell.strip() for cell in cells], number)


def find_table(path: Path, is_header: Callable[[set[str]], bool]) -> Table | None:
    """The layout under which one of the first lines has column keys that satisfy `is_header`."""
    tables = _candidate_headers(path)
    return next((t for t in tables if is_header(set(map(column_key, t.columns)))), None)


def open_table(path: Path, required: Sequence[str]) -> Table:
    """The layout of a file that must have these columns, below any title."""
    table = find_table(path, set(map(column_key, required)).issubset)
    if table is None:
        widest = max(_candidate_headers(path), key=lambda t: sum(map(bool, t.columns)))
        raise InputError(
            f"{path} needs a header with the columns {' and '.join(map(quote, required))} in its "
            f"first {HEAD_LINES} lines. Line {widest.header_line} has "
            f"{', '.join(map(quote, widest.columns[:20]))}."
        )
    return table
