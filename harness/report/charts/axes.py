"""An axis: where values go, and how it is labelled."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

Show = Callable[[float], str]


@dataclass(frozen=True)
class Axis:
    start: float  # The value at the left, or at the bottom.
    end: float
    ticks: tuple[tuple[float, str], ...] = ()
    title: str = ""
    unit: str = ""  # For the figures that a pointer reads off a line.
    # If set, equal ratios take equal room above this value, and the axis is linear below it.
    by_ratio_from: float = 0
    grid: bool = True
    named: bool = False  # The ticks are names, so none can be left out.

    def stretch(self, value: float) -> float:
        """The value in units that take equal room."""
        if not self.by_ratio_from:
            return value
        ratio = value / self.by_ratio_from
        return 1 + math.log10(ratio) if ratio > 1 else ratio

    def share(self, value: float) -> float:
        """How far along the axis the value lies, from 0 to 1."""
        start = self.stretch(self.start)
        return min(max((self.stretch(value) - start) / (self.stretch(self.end) - start), 0), 1)


@functools.lru_cache(maxsize=256)
def unlabelled(axis: Axis) -> Axis:
    """For a panel that shares the axis of the one below."""
    return replace(axis, ticks=tuple((at, "") for at, _ in axis.ticks), title="")


def finite(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None and math.isfinite(value)]


def from_zero(
    top: float, show: Show, title: str = "", *, unit: str = "", ticks: int = 4, whole: bool = False
) -> Axis:
    """Up to a round number above `top`."""
    top = top if top > 0 else 1
    step = max(round_step(top / ticks), 1 if whole else 0)
    return _in_steps(step, math.ceil(top * 1.08 / step * 2) / 2, show, title, unit)


@functools.lru_cache(maxsize=1024)
def _in_steps(step: float, steps: float, show: Show, title: str, unit: str) -> Axis:
    marks = (at * step for at in range(int(steps) + 1))
    return Axis(0, steps * step, tuple((mark, show(mark)) for mark in marks), title, unit)


def spanning(values: Iterable[float | None], show: Show, title: str = "", ticks: int = 5) -> Axis:
    """From zero; or by ratio, if the values span more than a factor of 20."""
    known = finite(values)
    positive = [value for value in known if value > 0] or [1.0]
    low, high = min(positive), max(positive)
    if high <= 20 * low:
        axis = from_zero(high, show, title, ticks=ticks)
        return replace(axis, start=-0.04 * axis.end)
    if min(known) > 0:
        start = floor = low / 1.4
        marks = round_ratios(start, high * 1.5, ticks + 2)
    else:
        floor = 10 ** math.floor(math.log10(max(low, high / 1e5)))
        start, marks = -0.25 * floor, [0, *round_ratios(floor, high * 1.5, ticks, finest=(1,))]
    labelled = tuple((mark, show(mark)) for mark in marks)
    return Axis(start, high * 1.5, labelled, title, by_ratio_from=floor)


def named(names: Sequence[str], title: str = "", *, downwards: bool = False) -> Axis:
    """Name number n has the stretch from n to n + 1."""
    ends = (len(names), 0) if downwards else (0, len(names))
    ticks = tuple((at + 0.5, name) for at, name in enumerate(names))
    return Axis(*ends, ticks, title, grid=False, named=True)


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20 and so on that is large enough."""
    decade = 10.0 ** math.floor(math.log10(least))
    return next(decade * each for each in (1, 2, 5, 10) if decade * each >= least * 0.999)


def round_ratios(
    low: float, high: float, most: int, finest: Sequence[int] = (1, 2, 5)
) -> list[float]:
    """Round numbers for a scale by ratio."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in (finest, (1, 3), (1,)):
        every = (step * 10.0**power for power in powers for step in steps)
        marks = [mark for mark in every if low * 0.999 <= mark <= high]
        if len(marks) <= most:
            break
    return marks[:: math.ceil(len(marks) / most) or 1]
