"""Where the parts of a request stand among the cells of a line, as the scanner is told it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

WORD, NUMBER, LARGEST, CLOCK = 1, 2, 3, 4  # The roles of parts.
NUMBERED = 2  # So many parts come first, and are numbers or clocks. The others are words.
MOST_CELLS = 256  # A line with this many or more has no layout.
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_CLOCK = re.compile(r"(?<![0-9])[0-9]{2}:[0-9]{2}:[0-9]{2}")
Place = tuple[int, int, int, int]  # Its role, its first cell, the cell after it, a clock's offset.


@dataclass(frozen=True)
class Syntax:
    """How a line divides into cells, and which of its text is each part.

    The patterns have a group for each part. A group called `largest` holds several numbers, of
    which the largest is the second part.
    """

    patterns: Sequence[str]
    separator: str
    after_key: str = ""  # It too ends a cell, as JSON's colon does.
    is_table: bool = False  # Quotes may hold a newline, and a backslash protects none.
    accepts: Callable[[re.Match[str]], bool] = bool  # The first match that it accepts counts.


def cell_pattern(separators: str, is_table: bool = True) -> str:
    ends = re.escape(separators) + "\n"
    return rf'(?:[^"{ends}]|"[^"]*")*+' if is_table else rf'(?:\\"|[^"{ends}]|"(?:\\"|[^"])*+")*+'


class Layouts:
    """One layout for each number of cells, learned from lines that the patterns match."""

    def __init__(self, syntax: Syntax, parts: Sequence[str]) -> None:
        self.syntax, self._parts = syntax, parts
        self.table = np.zeros((MOST_CELLS + 1, len(parts), 4), np.int32)
        compiled, ends = map(re.compile, syntax.patterns), syntax.separator + syntax.after_key
        self._patterns = [each for each in compiled if each.groupindex.keys() & {*parts, "largest"}]
        self._cell = re.compile(f"{cell_pattern(ends, syntax.is_table)}[{re.escape(ends)}\n]")

    def learn(self, lines: Iterable[str]) -> bool:
        """Says whether any of them had a new layout."""
        known = np.count_nonzero(self.table)
        for line in lines:
            starts = self._starts(line)
            is_new = len(starts) <= MOST_CELLS and not self.table[len(starts) - 1].any()
            if is_new and (places := self._places(line, starts)):
                self.table[len(starts) - 1] = places
        return bool(np.count_nonzero(self.table) > known)

    def fit(self, line: str) -> bool:
        """Whether its parts stand where the scanner looked for them."""
        starts = self._starts(line)
        layout = self.table[min(len(starts) - 1, MOST_CELLS)]
        return np.array_equal(self._places(line, starts), layout)

    def _starts(self, line: str) -> list[int]:
        """Of each cell, and of one more."""
        starts = [0]
        while cell := self._cell.match(line, starts[-1]):
            starts.append(cell.end())
        return starts if starts[-1] == len(line) else [0] * (MOST_CELLS + 1)

    def _places(self, line: str, starts: Sequence[int]) -> list[Place]:
        """Empty unless each part is there, and can be told from what is around it."""
        found: dict[str, re.Match[str]] = {}
        for pattern in self._patterns:
            match = next(filter(self.syntax.accepts, pattern.finditer(line.rstrip(" \r\n"))), None)
            if match is None or len(starts) > MOST_CELLS:
                return []
            found |= dict.fromkeys(pattern.groupindex, match)
        parts = [*self._parts]
        parts[1] = "largest" if "largest" in found else parts[1]
        places = [
            _place(line, starts, found[part], part, index < NUMBERED) if part else (0, 0, 0, 0)
            for index, part in enumerate(parts)
        ]
        return list(filter(None, places)) if all(places) else []


def _place(
    line: str, starts: Sequence[int], match: re.Match[str], part: str, is_numbered: bool
) -> Place | None:
    start, end = match.span(part)
    first, after = bisect_right(starts, start) - 1, bisect_right(starts, max(start, end - 1))
    if part == "largest":
        return LARGEST, first, after, 0
    if is_numbered and (clock := _CLOCK.search(re.sub("[0-9]{4}:", "yyyy:", match[part]))):
        return CLOCK, first, after, len(line[starts[first] : start + clock.start()].encode())
    # A word that names the part, as in `took 5ms`, must be the same in all lines of a sort.
    is_named = len(match.re.groupindex) == 1 and not match.re.pattern.startswith("^")
    if is_named and (is_numbered or match.start() in starts):
        first = min(first, bisect_right(starts, match.start() + 1) - 1)
    if not is_numbered:
        return WORD, first, after, 0
    rest = line[start : starts[after] - 1]
    is_last = len(_NUMBER.findall(rest)) == len(_NUMBER.findall(match[part])) == 1
    return (NUMBER, first, after, 0) if is_last else None
