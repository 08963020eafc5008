"""Finds which lines of a block are alike but for their numbers. It knows nothing of what they say.

A line's key is a hash of its number of cells, of how each cell starts, and of its parts without
their numbers. The first line with a key is the example of all later ones.
"""

from typing import Any

import numpy as np

from harness.engines.sim.compiling import inlined
from harness.importers.logs.layouts import CLOCK, LARGEST, MOST_CELLS, WORD
from harness.importers.logs.scanner_text import (
    NO_NUMBER,
    with_byte,
    with_clock,
    with_number,
    with_text,
)
from harness.importers.logs.simd import LANES, count_bits, lowest_bit, places_of

_NEWLINE, _RETURN, _QUOTE, _BACKSLASH = b'\n\r"\\'
_ODD = 0  # The key of a line that is like no other.
_SORTS = np.array(
    [ord("0") if chr(b).isdigit() else ord("a") if chr(b).isalpha() else b for b in range(256)],
    np.uint8,
)


def scan(
    data: Any,
    separator: int,
    after_key: int,
    is_table: bool,
    layouts: Any,
    ends: Any,
    seen: Any,
    starts: Any,
    numbers: Any,
    like: Any,
    examples: Any,
    is_followed: Any,
) -> tuple[int]:
    """Fills the last five, and returns how many examples there are. See `Scan`.

    `data` ends in a newline and has `LANES` bytes or more. `ends` and `seen` are room to work in.
    """
    at = count = keys = 0
    is_in_cell = False  # A quoted cell of a table may go on over several lines.
    for line in range(len(like)):
        starts[line] = at
        at, width, is_open, is_plain = _split(data, at, separator, after_key, is_table, ends)
        key, numbers[0, line], numbers[1, line] = _ODD, 0, 0
        if layouts[width, 0, 0] and is_plain and not (is_open or is_in_cell):
            key = _shape(data, ends, width, after_key if after_key != separator else -1)
            key = _with_parts(key, data, ends, layouts[width], numbers, line)
        is_in_cell ^= is_open and is_table
        slot = (key >> 40) & (len(seen) - 1)
        while seen[slot, 0] != key and seen[slot, 0] != _ODD:
            slot = (slot + 1) & (len(seen) - 1)
        if key != _ODD and seen[slot, 0] == key:
            like[line], is_followed[seen[slot, 1]] = seen[slot, 1], True
            continue
        if key != _ODD and keys < len(seen) // 2:
            seen[slot, 0], seen[slot, 1], keys = key, count, keys + 1
        like[line], examples[count], count = count, line, count + 1
    starts[len(like)] = at
    return (count,)


def survey(data: Any) -> tuple[int, int, int]:
    """See `Survey`."""
    newlines = quotes = returns = 0
    for at in range(0, len(data), LANES - 1):  # One byte of overlap shows what follows a CR.
        ends, own = _places(data, at, _NEWLINE), (1 << LANES - 1) - 1
        newlines += count_bits(ends & own)
        quotes += count_bits(_places(data, at, _QUOTE) & own)
        returns += count_bits(_places(data, at, _RETURN) & own & ~(ends >> 1))
    return newlines, quotes, returns


def copy_spans(data: Any, starts: Any, ends: Any, joined: Any) -> None:
    done = np.uint64(0)
    for span in range(len(starts)):
        start, size = np.uint64(starts[span]), np.uint64(ends[span] - starts[span])
        for offset in range(size):
            joined[done + offset] = data[start + offset]
        done += size


@inlined
def _split(data: Any, at: int, separator: int, after_key: int, is_table: bool, ends: Any) -> Any:
    """Puts where each cell ends in `ends`, after the place before the line.

    Returns the next line's start, the number of cells, whether a quote is left open, and whether
    the cells are beyond doubt.
    """
    width: Any = np.uint32(1)
    ends[0], quoted, escaping, is_plain = at - 1, 0, 0, True
    newlines: Any = 0
    while not newlines:
        newlines = _places(data, at, _NEWLINE)
        own = (newlines & -newlines) - 1
        escapes = 0 if is_table else _places(data, at, _BACKSLASH) & own
        escaped, escaping = (escapes << 1) | escaping, (escapes >> 63) & 1
        is_plain &= not (escapes & escaped)
        inside = _places(data, at, _QUOTE) & own & ~escaped
        if inside:
            for step in range(6):  # Each bit becomes the parity of the quotes so far.
                inside ^= inside << (1 << step)
        inside ^= quoted
        quoted = inside >> 63
        separators = (_places(data, at, separator) | _places(data, at, after_key)) & own & ~inside
        while separators:
            ends[width] = at + lowest_bit(separators)
            width = np.uint32(width + (width < MOST_CELLS))
            separators &= separators - 1
        at += lowest_bit(newlines)
    ends[width] = at - (data[at - 1] == _RETURN)
    return at + 1, width, quoted != 0, is_plain


@inlined
def _places(data: Any, at: int, byte: int) -> Any:
    first = min(at, len(data) - LANES)
    return np.int64(np.uint64(places_of(data, first, byte)) >> np.uint64(at - first))


@inlined
def _shape(data: Any, ends: Any, width: int, after_key: int) -> Any:
    """Of JSON it takes in the keys, and how each value ends, which together show the nesting."""
    key = np.int64(width)
    for cell in range(width):
        first, end = np.uint64(ends[cell] + 1), ends[cell + 1]
        key = with_byte(key, _SORTS[data[first + np.uint64(data[first] == _QUOTE)]])
        if after_key >= 0 and data[end] == after_key:
            key = with_text(key, data, ends[cell] + 1, end)
        elif after_key >= 0:
            key = with_byte(key, _SORTS[data[end - 1]])
    return key


@inlined
def _with_parts(key: Any, data: Any, ends: Any, layout: Any, numbers: Any, line: int) -> Any:
    for part in range(len(layout)):
        role, key = layout[part, 0], with_byte(key, part)
        at, end = ends[np.uint32(layout[part, 1])] + 1, ends[np.uint32(layout[part, 2])]
        if role == WORD:
            key = with_text(key, data, at, end)
        elif role:
            if role == CLOCK:
                key, number = with_clock(key, data, at, at + layout[part, 3], end)
            else:
                key, number = with_number(key, data, at, end, role == LARGEST)
            if number == NO_NUMBER:
                return _ODD
            numbers[part, line] = number
    return with_byte(key, 0) | 1
