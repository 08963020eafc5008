"""The quick way through an access log: most are tables, with spaces between their cells.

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
_LINES_COMPARED = 200


@dataclass(frozen=True)
class _Place:
    cells: tuple[int, ...]
    before: str  # The text around the part, in its cells.
    after: str

    @property
    def text(self) -> pl.Expr:
        cells = [pl.col(str(cell)) for cell in self.cells]
        return pl.concat_str(cells, separator=" ") if len(cells) > 1 else cells[0]


@dataclass(frozen=True)
class Layout:
    width: int
    places: dict[str, _Place]

    @property
    def header(self) -> str:
        """With one spare column, which catches lines that are longer."""
        return " ".join(map(str, range(self.width + 1)))

    def split(self, block: Block) -> pl.DataFrame | None:
        """The parts of every line, and its `request`. None if any line has another layout."""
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
        parts = {}
        for part, place in self.places.items():
            text = cells.select(place.text).to_series()
            if place.before or place.after:
                if not (text.str.starts_with(place.before) & text.str.ends_with(place.after)).all():
                    return None
                text = text.str.slice(len(place.before))
                text = text.str.head(-len(place.after)) if place.after else text
            parts[part] = text
        # A line that is no request may be as wide as one by chance, but has no time in its place.
        is_timed = (
            "took" not in parts
            or (parts["took"].str.head(1).is_between(pl.lit("0"), pl.lit("9"))).all()
        )
        return (
            pl.DataFrame(parts)
            if is_timed and not any(p.has_nulls() for p in parts.values())
            else None
        )


def find_layout(patterns: Sequence[str], head: Sequence[str]) -> Layout | None:
    """The layout of the first line, if splitting by it gives what the patterns do on the others."""
    lines = [line for line in head[:_LINES_COMPARED] if "\\" not in line]
    if not lines or not all(found := [re.search(each, lines[0]) for each in (*patterns, _REQUEST)]):
        return None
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
