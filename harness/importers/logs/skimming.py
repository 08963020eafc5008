"""Reads a large log without reading most of its lines.

Most lines repeat an earlier one but for their numbers. Only the first of each sort, its example,
is read in full. That shows what the numbers mean, and the scanner has the others' numbers.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from harness.errors import InputError
from harness.importers.logs.layouts import Layouts, Syntax
from harness.importers.logs.parsed import Parsed, Timing
from harness.importers.logs.scans import Scan, quick_survey, scan_block
from harness.importers.samples import Floats, Indices, Mask
from harness.importers.times import UNIT_MS
from harness.tables.blocks import Block, Surveyor, read_ahead
from harness.tables.table import LINE, Rows

_UNITS_MS = np.array([*UNIT_MS.values()])
_ZONE_STEP_US = 15 * 60 * 10**6


@dataclass(frozen=True)
class Lines:
    """A file with a record on each line, and how to read that in full."""

    cut: Callable[[Surveyor], Iterator[Block]]
    rows: Callable[[Block], Rows]
    fields: Callable[[Block, Sequence[str]], pl.DataFrame]  # Of lines that are all requests.
    syntax: Syntax


def skim(lines: Lines, parts: Sequence[str], timing: Timing) -> Iterator[Parsed]:
    """`parts` are the two numbered ones, of which the second may be "", and then the words."""
    layouts = Layouts(lines.syntax, parts)
    ahead = (scan_block(block, layouts) or lines.rows(block) for block in lines.cut(quick_survey))
    for found in read_ahead(ahead):
        if isinstance(found, Rows):
            yield Parsed.in_full(found, timing)
            continue
        skimmed = None
        with suppress(InputError):  # Reading in full finds it again, on the right line.
            skimmed = _skimmed(lines, found, timing)
        yield skimmed or Parsed.in_full(lines.rows(found.block), timing)


def _skimmed(lines: Lines, scan: Scan, timing: Timing) -> Parsed | None:
    """None if the scanner's numbers do not give what reading an example did."""
    rows, first_line = lines.rows(scan.only(scan.examples)), scan.block.first_line
    read = rows.frame[LINE].to_numpy().astype(np.intp)  # The examples that are requests.
    own_lines, is_followed = scan.examples[read], scan.is_followed[read]
    if scan.is_followed.sum() - is_followed.sum() > rows.left_out:
        return None  # A stray quote has swallowed an example.
    rows = rows.adding(pl.Series(LINE, first_line + own_lines))
    like, numbers, kept = scan.like, scan.numbers, np.arange(scan.like.size)
    if read.size < scan.examples.size:
        row_of = np.full(scan.examples.size, -1)
        row_of[read] = np.arange(read.size)
        kept = np.flatnonzero((row_of >= 0).take(like))
        like, numbers = row_of.take(like.take(kept)), numbers.take(kept, axis=1)
        unread = (scan.like.size - kept.size) - (scan.examples.size - read.size)
        rows = replace(rows, left_out=rows.left_out + unread)
    own_places, times_ms = np.searchsorted(kept, own_lines), []
    for found, examples_ms in zip(numbers, timing(rows), strict=False):
        if not _to_ms(found, like, found[own_places], examples_ms, is_followed):
            return None
        found[own_places] = examples_ms
        times_ms.append(found)
    return Parsed(rows, like, times_ms, first_line + kept, partial(_fetch, lines, scan))


def _fetch(lines: Lines, scan: Scan, wanted: Indices, columns: Sequence[str]) -> pl.DataFrame:
    with suppress(InputError):
        frame = lines.fields(scan.only(wanted - scan.block.first_line), columns)
        if frame.height == wanted.size:
            return frame
    # One of them is damaged beside its parts. Only the whole block shows which.
    frame = lines.fields(scan.block, columns).cast({LINE: pl.Int64})
    return pl.DataFrame({LINE: wanted}).join(frame, LINE, "left", maintain_order="left")


def _to_ms(numbers: Floats, like: Indices, own: Floats, read_ms: Floats, among: Mask) -> bool:
    """In place, if it can be told `among` the examples how their `own` numbers became times.

    A number counts in some unit. A clock counts microseconds from some zone's midnight.
    """
    fits = np.abs(own[:, None] * _UNITS_MS - read_ms[:, None]) <= 1e-15 * read_ms[:, None]
    is_clock = ~fits.any(axis=1)
    midnight_us = np.where(is_clock, np.rint(read_ms * 1000) - own, 0)
    if (midnight_us[among] % _ZONE_STEP_US != 0).any():
        return False
    unit_ms = np.where(is_clock, UNIT_MS["us"], _UNITS_MS[fits.argmax(axis=1)])
    for operation, values in ((np.add, midnight_us), (np.multiply, unit_ms)):
        usual = np.unique(values[among])  # Nearly always one, which spares looking each up.
        operation(numbers, usual[0] if usual.size == 1 else values.take(like), out=numbers)
    return True
