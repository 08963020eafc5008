"""Gatling's binary `simulation.log`. Its older text log is one of the known formats."""

import struct
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from harness.errors import InputError
from harness.importers.logs.model import Batch, Reading
from harness.importers.options import FitOptions
from harness.tables.blocks import read_bytes

_REQUEST, _USER, _GROUP, _ERROR = 1, 2, 3, 4
_INT, _LONG, _TIMES = struct.Struct(">i"), struct.Struct(">q"), struct.Struct(">ii?")


def recognise(path: Path, start: bytes, options: FitOptions) -> Reading | None:
    # A record of type 0, which opens with the length of Gatling's version, and the version.
    if start[:4] != bytes(4) or start[6:7] != b".":
        return None
    reading = Reading("Gatling", "start", exact_clock=True)
    reading.batches = _batches(path, reading, options)
    return reading


class _Records:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 1
        self.strings: dict[int, str] = {}

    def take(self, layout: struct.Struct) -> tuple[int, ...]:
        self.at += layout.size
        return layout.unpack_from(self.data, self.at - layout.size)

    def count(self) -> int:
        [count] = self.take(_INT)
        if not 0 <= count <= len(self.data) - self.at:
            raise struct.error
        return count

    def skip(self, size: int) -> None:
        self.at += size

    def string(self) -> str:
        """As the JVM holds it: its bytes, and then whether they are Latin-1 or UTF-16."""
        if not (size := self.count()):
            return ""
        self.at += size + 1
        coding = "utf-16-le" if self.data[self.at - 1] else "latin-1"
        return self.data[self.at - size - 1 : self.at - 1].decode(coding, errors="replace")

    def cached(self) -> str:
        """A string is written once, and after that its number is, negated."""
        [number] = self.take(_INT)
        if number >= 0:
            self.strings[number] = self.string()
        return self.strings[abs(number)]

    def run_start_ms(self) -> int:
        self.string(), self.string()  # The version and the simulation.
        [start_ms] = self.take(_LONG)
        self.string()
        for _scenario in range(self.count()):
            self.string()
        for _assertion in range(self.count()):
            self.skip(self.count())
        return start_ms


def _batches(path: Path, reading: Reading, options: FitOptions) -> Iterator[Batch]:
    records = _Records(data := read_bytes(path))
    times, names, start_ms, began = array("q"), [], 0, 0
    try:
        start_ms = records.run_start_ms()
        while (began := records.at) < len(data):
            kind, records.at = data[began], began + 1
            for _group in range(records.count() if kind in (_REQUEST, _GROUP) else 0):
                records.cached()
            if kind == _REQUEST:
                name, row, _message = records.cached(), records.take(_TIMES), records.cached()
                times.extend(row)
                names.append(name)
            else:
                if kind == _ERROR:
                    records.cached()
                records.skip({_USER: 9, _GROUP: 13, _ERROR: 4}[kind])
    except (struct.error, LookupError):
        if not (options.skip_bad_rows and names):
            raise InputError(
                f"{path}: Gatling's record at byte {began:,} is cut off or damaged. "
                "--skip-bad-rows fits the requests before it."
            ) from None
        reading.notes.append(f"Unreadable bytes skipped at the end: {len(data) - began:,}.")
    from_ms, to_ms, is_ok = np.array(times).reshape(-1, 3).T
    # An unmatched WebSocket message has no end: Long.MIN_VALUE, less the start, cut to an int.
    has_end = ((to_ms + start_ms) % 2**32 != 0) & (to_ms >= from_ms)
    if unmatched := np.count_nonzero(~has_end):
        reading.notes.append(f"Messages left out for having no reply: {unmatched:,}.")
    yield Batch(
        from_ms[has_end] + float(start_ms),
        (to_ms - from_ms)[has_end].astype(np.float64),
        is_ok[has_end] == 0,
        pl.Series(names, dtype=pl.String).filter(has_end).gather,
    )
