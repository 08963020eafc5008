"""Writes files whole or not at all, and reads and writes the CSV tables."""

import contextlib
import csv
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.errors import RunError
from harness.results.model import Row, Value

PARTIAL_SUFFIX = ".partial"
_TEXT_COLUMNS = {
    *("setup", "name", "pool", "policy", "engine", "kind"),
    *("verdict", "findings", "machine", "error"),
}
# A spreadsheet would run text that starts like this. The last is the guard itself.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\n", "'")


@contextlib.contextmanager
def saving(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunError(
            f"{path}: could not be written: {error.strerror}. Free some space or fix the "
            "folder. Finished runs are kept: --resume goes on from them."
        ) from None


def write_file(path: Path, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    with saving(path):
        if path.exists() and not path.is_file():  # Such as /dev/stdout, which must stay what it is.
            path.write_bytes(data)
            return
        target = path.resolve()
        partial = target.with_name(f".{target.name}.{os.getpid()}{PARTIAL_SUFFIX}")
        try:
            partial.write_bytes(data)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def columns_of(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def write_table(path: Path, rows: Sequence[Row]) -> None:
    text, columns = io.StringIO(), columns_of(rows)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_guarded(row.get(column)) for column in columns] for row in rows)
    write_file(path, text.getvalue())


def _guarded(value: Value) -> Value:
    if not isinstance(value, str):
        return value
    text = value.replace("\r", "\n")  # Before Python 3.13, csv leaves a lone \r unquoted.
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def read_table(path: Path) -> list[Row]:
    """Raises ValueError, naming the line, if the table is not as `write_table` left it."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, strict=True)
        try:
            header = next(reader, [])
            return [
                {column: _value(column, cell) for column, cell in zip(header, cells, strict=True)}
                for cells in reader
                if cells
            ]
        except (ValueError, csv.Error):
            raise ValueError(f"line {reader.line_num} does not match the header") from None


def _value(column: str, cell: str) -> Value:
    if not cell:
        return None
    if column in _TEXT_COLUMNS or column.endswith("_basis") or cell == "unbounded":
        return cell.removeprefix("'")
    return int(cell) if cell.isdecimal() else float(cell)
