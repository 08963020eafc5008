"""Cuts a plain or gzipped file into runs of whole lines, so that memory stays flat."""

import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harness.errors import InputError

HEAD_LINES = 50
BLOCK_BYTES = 16 << 20
_MOST_WHOLE_MIB = 256
_LONGEST_CELL_LINES = 2000
_Item = TypeVar("_Item")
_GZIP_MAGIC = b"\x1f\x8b"
_QUOTE, _NEWLINE, _RETURN = b'"\n\r'


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    """Open a plain or gzipped file. Any failure to read it becomes an InputError."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder, a pipe or a device. Name a file.")
        with path.open("rb") as raw:
            gzipped = raw.peek().startswith(_GZIP_MAGIC)
            yield io.BufferedReader(gzip.GzipFile(fileobj=raw)) if gzipped else raw
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from error


def read_bytes(path: Path) -> bytes:
    """All of a file that cannot be read in blocks."""
    with open_bytes(path) as stream:
        data = stream.read(_MOST_WHOLE_MIB * 2**20 + 1)
    if len(data) > _MOST_WHOLE_MIB * 2**20:
        raise InputError(f"{path} is over {_MOST_WHOLE_MIB} MiB. Export a shorter time.")
    return data


def read_text(path: Path) -> str:
    return read_bytes(path).decode("utf-8-sig", errors="replace")


def read_head(path: Path, lines: int = HEAD_LINES) -> list[str]:
    """The first lines of a file, from which to tell its layout."""
    with open_bytes(path) as stream:
        text = stream.read(max(1 << 17, 256 * lines)).decode("utf-8-sig", errors="replace")
    if text.count("\0", 0, 64) > 2:
        raise InputError(
            f"{path} is not UTF-8 text: it may be UTF-16, a workbook or an archive. "
            "Save it as CSV UTF-8."
        )
    if not text.strip():
        raise InputError(f"{path} is empty. Export it again.")
    return re.split(r"\r\n?|\n", text, maxsplit=lines)[:lines]


@dataclass(frozen=True)
class Block:
    """A header line for the parser, then `line_count` lines of a file."""

    data: bytes
    first_line: int
    line_count: int
    quotes: int
    is_ascii: bool

    def parse(self, separator: str, columns: list[int], quoted: bool = True) -> pl.DataFrame:
        return pl.read_csv(
            self.data,
            separator=separator,
            columns=columns,
            quote_char='"' if quoted else None,
            infer_schema=False,
            truncate_ragged_lines=True,
            encoding="utf8" if self.is_ascii else "utf8-lossy",
        )

    def lines(self) -> pl.Series:
        return self.parse("\0", [0], quoted=False).to_series()

    def text_lines(self) -> list[str]:
        return self.data.decode("utf-8", errors="replace").split("\n")[1:-1]

    def first_lines(self, row_count: int, separator: str) -> NDArray[np.intp]:
        """The line on which each row starts. Empty if stray quotes leave that in doubt."""
        if row_count == self.line_count:
            return np.arange(self.first_line, self.first_line + row_count)
        codes = np.frombuffer(self.data, np.uint8)
        quotes = np.flatnonzero(codes == _QUOTE)
        beside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
        if not np.isin(beside, [ord(separator), _QUOTE, _NEWLINE, _RETURN]).all():
            return np.empty(0, np.intp)
        line_ends = np.flatnonzero(codes == _NEWLINE)[:-1]
        return self.first_line + np.flatnonzero(np.searchsorted(quotes, line_ends) % 2 == 0)


def read_ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """The same items, each made on another thread while the caller works on the one before."""
    maker = ThreadPoolExecutor(1)
    try:
        coming = maker.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = maker.submit(next, items, None)
            yield item
    finally:
        # The garbage collector closes a reader that an error left behind, at any moment and on
        # any thread. Waiting for another thread there can deadlock.
        maker.shutdown(wait=False)


def line_blocks(
    path: Path, header: str = "", skip_lines: int = 0, quoted: bool = False
) -> Iterator[Block]:
    """The file's blocks. If `quoted`, none ends inside a quoted cell."""

    def cut() -> Iterator[Block]:
        with open_bytes(path) as stream:
            yield from _cut(stream, f"{header}\n".encode(), skip_lines, quoted)

    return read_ahead(cut())


def _cut(
    stream: io.BufferedReader, header: bytes, skip_lines: int, quoted: bool
) -> Iterator[Block]:
    line, buffer = 1, np.empty(BLOCK_BYTES, np.uint8).data
    while size := stream.readinto(buffer):
        data = _with_newlines(b"".join([header, buffer[:size], stream.readline()]))
        if line <= skip_lines:
            skipped = data.split(b"\n", skip_lines - line + 2)
            data, line = header + skipped[-1], line + len(skipped) - 2
        quotes, newlines, highest = _survey(data)
        if quoted and quotes % 2:
            data = _with_newlines(data + b"".join(_rest_of_quoted_cell(stream)))
            quotes, newlines, highest = _survey(data)
        if newlines > 1:
            yield Block(data, line, newlines - 1, quotes, highest < 128)
        line += newlines - 1


def _with_newlines(data: bytes) -> bytes:
    """The same lines, each ending in LF or CRLF."""
    if _RETURN in data:
        codes = np.frombuffer(data, np.uint8)
        if ((codes[:-1] == _RETURN) & (codes[1:] != _NEWLINE)).any():
            data = re.sub(rb"\r\n?", b"\n", data)
    return data if data.endswith(b"\n") else data + b"\n"


def _survey(data: bytes) -> tuple[int, int, int]:
    """How many quotes and newlines there are, and the highest byte."""
    # Several times as fast as bytes.count, in slices that fit the processor's cache.
    quotes = newlines = highest = 0
    for part in np.array_split(np.frombuffer(data, np.uint8), 1 + len(data) // 2**18):
        quotes += int(np.count_nonzero(part == _QUOTE))
        newlines += int(np.count_nonzero(part == _NEWLINE))
        highest = max(highest, int(part.max()))
    return quotes, newlines, highest


def _rest_of_quoted_cell(stream: io.BufferedReader) -> Iterator[bytes]:
    for line in itertools.islice(stream, _LONGEST_CELL_LINES):
        yield line
        if line.count(_QUOTE) % 2:
            return
