"""Colours, dashes and markers."""

import math
from dataclasses import dataclass
from typing import Literal

Point = tuple[float, float]
Marker = Literal[
    "arrow",
    "dot",
    "wedge",
    "circle",
    "triangle",
    "cross",
    "square",
    "diamond",
    "ring",
    "frame",
    "kite",
]

# On white, and on a dark page. The hues are Okabe and Ito's, which suit colour-blind readers.
INKS = {
    "ink": ("#1c2128", "#e6edf3"),
    "muted": ("#57606a", "#9ea8b3"),
    "faint": ("#e4e8ec", "#2b323b"),
    "paper": ("#ffffff", "#11151b"),
    "blue": ("#0072b2", "#4aa8ec"),
    "orange": ("#e69f00", "#f0b429"),
    "green": ("#009e73", "#2cc59a"),
    "pink": ("#cc79a7", "#e08fbd"),
    "sky": ("#56b4e9", "#56b4e9"),
    "red": ("#d55e00", "#f4803a"),
}


@dataclass(frozen=True)
class Look:
    ink: str = "ink"  # One of INKS, or a colour such as #ffeeaa that is the same on any page.
    width: float = 0  # Of the line or outline, in pixels. With none, the shape is filled.
    dash: tuple[float, ...] = ()
    opacity: float = 1
    marker: Marker | None = None

    @property
    def colour(self) -> str:
        """On white."""
        return INKS[self.ink][0] if self.ink in INKS else self.ink


LINES = (
    Look("blue", 1.8),
    Look("orange", 1.8, (7, 2.5)),
    Look("green", 1.8, (2, 2)),
    Look("pink", 1.8, (6, 2, 2, 2)),
)
VERDICTS = {
    "backed": Look("blue", marker="circle"),
    "inconclusive": Look("orange", marker="triangle"),
    "refuted": Look("red", marker="cross"),
    "failed": Look("muted", marker="square"),
}
# Each is larger than the last, so that all show around one point.
RINGS = tuple(Look("ink", 1.5, marker=each) for each in ("ring", "frame", "kite"))
LIMIT = Look("ink", 1, (5, 4))
GUIDE = Look("muted", 1, (2, 3))
WASH = Look("sky", opacity=0.25)


def _regular(corners: int, radius: float, turn: float = 0) -> tuple[Point, ...]:
    angles = (2 * math.pi * (at + turn) / corners for at in range(corners))
    return tuple((round(radius * math.sin(a), 2), round(-radius * math.cos(a), 2)) for a in angles)


_ARM = ((0, -1.8), (2.9, -4.7), (4.7, -2.9))
OUTLINES: dict[Marker, tuple[Point, ...]] = {
    "arrow": ((0, 0), (-7, 4), (-7, -4)),
    "dot": _regular(8, 3),
    "wedge": _regular(3, 3.6),
    "circle": _regular(14, 4.5),
    "triangle": _regular(3, 6),
    "cross": (
        *_ARM,
        *((-y, x) for x, y in _ARM),
        *((-x, -y) for x, y in _ARM),
        *((y, -x) for x, y in _ARM),
    ),
    "square": _regular(4, 5.5, 0.5),
    "diamond": _regular(4, 5.5),
    "ring": _regular(24, 8.5),
    "frame": _regular(4, 15, 0.5),
    "kite": _regular(4, 16),
}
