"""Runs the scanner over a block. Its source imports numba, so only compiling reads that."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from harness.engines.machine_code import Compiled, kinds
from harness.importers.logs.layouts import MOST_CELLS, NUMBERED, Layouts
from harness.importers.samples import Floats, Indices, Mask
from harness.tables.blocks import Block, Bytes, Survey, survey

SMALLEST_BYTES = 1 << 21  # Less is read in full sooner than the scanner is loaded.
_MOST_SORTS = 512  # In a block. Each is checked in Python.
_LINES_TO_LEARN_FROM = 200
_SCANNER = "harness.importers.logs.scanner"
_scan: Compiled[..., tuple[int]] = Compiled(
    _SCANNER, "scan", kinds("u1: u1 u1 u1 i4::: i8: i8:: i8: f8:: i8: i8: b1:"), [int]
)
_survey: Compiled[..., tuple[int, int, int]] = Compiled(_SCANNER, "survey", kinds("u1:"), [int] * 3)
_copy_spans: Compiled[..., object] = Compiled(_SCANNER, "copy_spans", kinds("u1: i8: i8: u1:"))


@dataclass(frozen=True)
class Scan:
    block: Block
    starts: Indices  # Of each line, and of one more.
    numbers: Floats  # For each numbered part and each line.
    like: Indices  # For each line, the place of its example among the next.
    examples: Indices  # Lines. One that is like no other is its own example.
    is_followed: Mask  # For each example.

    def only(self, lines: Indices) -> Block:
        """These lines, numbered from 0."""
        starts, ends = self.starts[lines], self.starts[lines + 1]
        data = np.empty((ends - starts).sum(), np.uint8)
        _copy_spans(self.block.data, starts, ends, data)
        return Block(data, 0, lines.size, quick_survey(data).quotes)

    def texts(self, lines: Indices) -> Iterator[str]:
        spans = zip(self.starts[lines].tolist(), self.starts[lines + 1].tolist(), strict=True)
        return (self.block.data[a:b].tobytes().decode(errors="replace") for a, b in spans)


def quick_survey(data: Bytes) -> Survey:
    return survey(data) if data.size < SMALLEST_BYTES else Survey(*_survey(data))


def scan_block(block: Block, layouts: Layouts) -> Scan | None:
    """None if that would spare little. It adds to the layouts if they miss many lines."""
    if block.data.size < SMALLEST_BYTES:
        return None
    scan = _with_known_layouts(block, layouts)
    if scan.examples.size > block.line_count / 10:
        some = np.random.default_rng(0).choice(scan.examples, _LINES_TO_LEARN_FROM)
        scan = _with_known_layouts(block, layouts) if layouts.learn(scan.texts(some)) else scan
    doubted = scan.is_followed.copy()
    doubted[doubted] = [not layouts.fit(line) for line in scan.texts(scan.examples[doubted])]
    scan = _without_followers(scan, doubted) if doubted.any() else scan
    return scan if scan.examples.size < 0.9 * block.line_count else None


def _with_known_layouts(block: Block, layouts: Layouts) -> Scan:
    count, syntax = block.line_count, layouts.syntax
    marks = ord(syntax.separator), ord(syntax.after_key or syntax.separator), syntax.is_table
    room = np.empty(MOST_CELLS + 1, np.int64), np.zeros((2 * _MOST_SORTS, 2), np.int64)
    starts, like, examples = (np.empty(size, np.int64) for size in (count + 1, count, count))
    numbers, is_followed = np.empty((NUMBERED, count)), np.zeros(count, bool)
    outputs = starts, numbers, like, examples, is_followed
    [found] = _scan(block.data, *marks, layouts.table, *room, *outputs)
    return Scan(block, starts, numbers, like, examples[:found], is_followed[:found])


def _without_followers(scan: Scan, doubted: Mask) -> Scan:
    """Each line that is like one of these examples becomes an example itself."""
    is_example = doubted[scan.like]
    is_example[scan.examples] = True
    examples = np.flatnonzero(is_example)
    leaders = np.where(is_example, np.arange(is_example.size), scan.examples[scan.like])
    is_followed = (scan.is_followed & ~doubted)[scan.like[examples]]
    like = (np.cumsum(is_example) - 1)[leaders]
    return replace(scan, like=like, examples=examples, is_followed=is_followed)
