"""The quick way through a log of lines: most are tables, with spaces between their cells.

A format's patterns alone say what a line means. Here they show which cells hold each part, and
a block whose lines all have that layout is split without them, at a quarter of the cost.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from harness.importers.selection import METHODS
from harness.tables.blocks import Block

_CELL = re.compile(r'"([^"]*)"(?= |$)|([^ ]+)')
_REQUEST = rf'"(?P<request>(?:{METHODS}) [^"]*)"'
_TOOK = r"^[0-9][0-9.,]* ?[a-zA-Zµμ]*$"
_LINES_COMPARED = 200


@dataclass(frozen=True)
class _Place:
    cells: tuple[int, ...]
    before: str  # The text around the part, in its cells.
    after: str

    def part(self, cells: pl.DataFrame) -> pl.Series | None:
        """None if it is missing in any line, or has other text around it."""
        own, repeats = cells.select(map(str, self.cells)), None
        if any(column.has_nulls() for column in own):
            return None
        if own.width > 1:  # A time stamp, which many lines in a row share.
            changes = own.select(pl.any_horizontal(pl.all().ne_missing(pl.all().shift())))
            own, repeats = own.filter(changes.to_series()), changes.to_series().cum_sum() - 1
            own = own.select(pl.concat_str(pl.all(), separator=" "))
        text = own.to_series()
        if self.before or self.after:
            bare = text.str.strip_prefix(self.before) if self.before else text
            bare = bare.str.strip_suffix(self.after) if self.after else bare
            cut = (text.str.len_bytes() - bare.str.len_bytes()).sum()
            if cut != len(f"{self.before}{self.after}".encode()) * text.len():
                return None
            text = bare
        return text if repeats is None else text.gather(repeats)


@dataclass(frozen=True)
class Layout:
    width: int
    places: dict[str, _Place]

    @property
    def header(self) -> str:
        """With one spare column, which catches lines that are longer."""
        return " ".join(map(str, range(self.width + 1)))

    def split(self, block: Block) -> pl.DataFrame | None:
        """The parts of every line, and any `request`. None if any line has another layout."""
        if block.quotes % 2 or b"\\" in block.data:
            return None
        last, spare = self.width - 1, self.width
        wanted = {last, spare, *(cell for place in self.places.values() for cell in place.cells)}
        try:
            cells = block.parse(" ", sorted(wanted))
        except pl.exceptions.PolarsError:
            return None
        if not (cells[str(last)].count() == block.line_count and not cells[str(spare)].count()):
            return None
        parts = {name: place.part(cells) for name, place in self.places.items()}
        if any(part is None for part in parts.values()):
            return None
        # A line that is no request may be as wide as one by chance, but has no time in its place.
        took = parts.get("took")
        is_timed = took is None or took.str.contains(_TOOK).all()
        return pl.DataFrame(parts) if is_timed else None


def find_layout(patterns: Sequence[str], head: Sequence[str]) -> Layout | None:
    """The layout of the first line, if splitting by it gives what the patterns do on the others."""
    lines = [line for line in head[:_LINES_COMPARED] if "\\" not in line]
    if not lines or not all(found := [re.search(each, lines[0]) for each in patterns]):
        return None
    found.append(re.search(_REQUEST, lines[0]))
    spans = [cell.span(cell.lastindex or 0) for cell in _CELL.finditer(lines[0])]
    places = {}
    for match in filter(None, found):
        for part in match.groupdict():
            start, end = match.span(part)
            cells = tuple(at for at, (a, b) in enumerate(spans) if a < end and b > start)
            if not cells:
                return None
            around = lines[0][spans[cells[0]][0] : start], lines[0][end : spans[cells[-1]][1]]
            places[part] = _Place(cells, *around)
    layout, text = Layout(len(spans), places), pl.Series(lines)
    data = "\n".join([layout.header, *lines, ""]).encode()
    split = layout.split(Block(data, 1, len(lines), data.count(b'"'), is_ascii=False))
    matched = pl.concat(
        [text.str.extract_groups(each).struct.unnest() for each in patterns], how="horizontal"
    )
    return layout if split is not None and split.select(matched.columns).equals(matched) else None
