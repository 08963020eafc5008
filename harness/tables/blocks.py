"""Cuts a plain or gzipped file into runs of whole lines, so that memory stays flat."""

import gzip
import io
import itertools
import re
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harness.errors import InputError

HEAD_LINES = 50
BLOCK_BYTES = 16 << 20
_MOST_WHOLE_MIB = 256
_LONGEST_CELL_LINES = 2000
_USUAL_LINE_BYTES = 1 << 16
Bytes = NDArray[np.uint8]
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
    """Whole lines of a file, each ending in LF or CRLF."""

    data: Bytes
    first_line: int
    line_count: int
    quotes: int

    def parse(self, separator: str, width: int, columns: list[int], quoted: bool) -> pl.DataFrame:
        """The columns are called by their places. Cells beyond `width` are dropped."""
        header = f"{separator.join(map(str, range(width)))}\n".encode()
        data = b"".join([header, self.data.data])
        return pl.read_csv(
            data,
            separator=separator,
            columns=columns,
            quote_char='"' if quoted else None,
            infer_schema=False,
            truncate_ragged_lines=True,
            encoding="utf8" if data.isascii() else "utf8-lossy",
        )

    def lines(self) -> pl.Series:
        return self.parse("\0", 1, [0], quoted=False).to_series()

    def text_lines(self) -> list[str]:
        return self.data.tobytes().decode("utf-8", errors="replace").split("\n")[:-1]

    def first_lines(self, row_count: int, separator: str) -> NDArray[np.intp]:
        """The line on which each row starts. Empty if stray quotes leave that in doubt."""
        if row_count == self.line_count:
            return np.arange(self.first_line, self.first_line + row_count)
        codes = np.insert(self.data, 0, _NEWLINE)
        quotes = np.flatnonzero(codes == _QUOTE)
        beside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
        if not np.isin(beside, [ord(separator), _QUOTE, _NEWLINE, _RETURN]).all():
            return np.empty(0, np.intp)
        line_ends = np.flatnonzero(codes == _NEWLINE)[:-1]
        return self.first_line + np.flatnonzero(np.searchsorted(quotes, line_ends) % 2 == 0)


def read_ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    """The same items, each made on another thread while the caller works on the one before."""
    maker = ThreadPoolExecutor(1)
    make = partial(copy_context().run, next, items, None)  # With the caller's NumPy settings.
    try:
        coming = maker.submit(make)
        while (item := coming.result()) is not None:
            coming = maker.submit(make)
            yield item
    finally:
        # The garbage collector closes a reader that an error left behind, at any moment and on
        # any thread. Waiting for another thread there can deadlock.
        maker.shutdown(wait=False)


class Survey(NamedTuple):
    newlines: int
    quotes: int
    bare_returns: int  # Each CR that no LF follows.


Surveyor = Callable[[Bytes], Survey]


def survey(data: Bytes) -> Survey:
    after_returns = data[1:][data[:-1] == _RETURN]
    found = data == _NEWLINE, data == _QUOTE, after_returns != _NEWLINE
    return Survey(*(int(np.count_nonzero(each)) for each in found))


def line_blocks(
    path: Path, surveyor: Surveyor = survey, skip_lines: int = 0, quoted: bool = False
) -> Iterator[Block]:
    """The file's blocks. If `quoted`, none ends inside a quoted cell."""
    line = 1
    with open_bytes(path) as stream:
        while (data := _whole_lines(stream)).size:
            block = _as_block(data, line, surveyor)
            if (skipped := min(skip_lines - line + 1, block.line_count)) > 0:
                head = re.match(rb"(?:.*\n){%d}" % skipped, block.data.data)
                assert head
                block = _as_block(block.data[head.end() :], line + skipped, surveyor)
            if quoted and block.quotes % 2:
                whole = _joined(block.data, *_rest_of_quoted_cell(stream))
                block = _as_block(whole, block.first_line, surveyor)
            if block.line_count:
                yield block
            line = block.first_line + block.line_count


def _whole_lines(stream: io.BufferedReader) -> Bytes:
    """It is read, not mapped: a mapped log that is rotated meanwhile would end the process."""
    room = np.empty(BLOCK_BYTES + _USUAL_LINE_BYTES, np.uint8)  # So that nothing is copied twice.
    size, rest = stream.readinto(room[:BLOCK_BYTES].data), stream.readline()
    if len(rest) > _USUAL_LINE_BYTES:
        return _joined(room[:size], rest)
    room.data[size : size + len(rest)] = rest
    return room[: size + len(rest)]


def _joined(data: Bytes, *more: bytes) -> Bytes:
    return np.frombuffer(b"".join([data.data, *more]), np.uint8)


def _as_block(data: Bytes, first_line: int, surveyor: Surveyor) -> Block:
    if data.size and data[-1] != _NEWLINE:
        data = _joined(data, b"\n")
    if (found := surveyor(data)).bare_returns:
        data = np.frombuffer(re.sub(rb"\r\n?", b"\n", data.tobytes()), np.uint8)
    return Block(data, first_line, found.newlines + found.bare_returns, found.quotes)


def _rest_of_quoted_cell(stream: io.BufferedReader) -> Iterator[bytes]:
    for line in itertools.islice(stream, _LONGEST_CELL_LINES):
        yield line
        if line.count(_QUOTE) % 2:
            return
