"""Finds the lowest rung of a ladder that passes a test, in few tries."""

import math
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

# The widest stride, as a ratio of values. A range that works is seldom narrower than the first.
CAREFUL, HASTY = 1.5, 4.0
_DIP = 0.97  # A rung is worth a closer look if its distance is below this share of both sides'.


class Failure(NamedTuple):
    distance: float  # From passing.
    is_final: bool = False  # No higher rung can do better.


# It asks for a rung, is told how that failed or None, and ends with the lowest that passed.
Climb = Generator[int, Failure | None, int | None]


def climb(values: Sequence[float], start: int = 0, widest: float = CAREFUL) -> Climb:
    """Takes ever longer strides from `start` until the outcome turns, and then halves the last.

    More is not always better, so if no stride passes it looks between them, around the nearest.
    """
    distances: dict[int, float] = {}
    rung: int | None = start
    while rung is not None and (failure := (yield rung)):
        distances[rung] = failure.distance
        if failure.is_final:
            values = values[: rung + 1]
        is_rising = max(distances) < len(values) - 1
        rung = _stride(values, start, rung, widest) if is_rising else _in_dip(distances)
    if rung is None:
        return None
    failed, stride = max((each for each in distances if each < rung), default=-1), 1
    while rung - failed > 1:
        lower = max(rung - stride, 0) if failed < 0 else (failed + rung) // 2
        failed, rung = (lower, rung) if (yield lower) else (failed, lower)
        stride *= 2
    return rung


def finish(steps: Climb, test: Callable[[int], Failure | None]) -> int | None:
    try:
        rung = next(steps)
        while True:
            rung = steps.send(test(rung))
    except StopIteration as end:
        lowest: int | None = end.value
        return lowest


def _stride(values: Sequence[float], start: int, failed: int, widest: float) -> int:
    def is_near(other: float) -> bool:
        return max(values[failed], other) <= min(values[failed], other) * widest + 1

    longest = math.ceil((failed - start + 1) * (widest - 0.5)) if failed > start else 1
    rung, furthest = failed + 1, min(failed + longest, len(values) - 1)
    while rung < furthest and is_near(values[rung + 1]):
        rung += 1
    return rung


def _in_dip(distances: dict[int, float]) -> int | None:
    """The middle of the wider gap beside the nearest rung, if the distance rises on both sides."""
    rungs = sorted(distances)
    best = min(rungs, key=distances.__getitem__)
    sides = ([each for each in rungs if each < best], [each for each in rungs if each > best])
    rises = (max((distances[each] for each in side), default=-math.inf) for side in sides)
    if not all(distances[best] < highest * _DIP for highest in rises):
        return None
    other = max(sides[0][-1], sides[1][0], key=lambda each: abs(each - best))
    return (best + other) // 2 if abs(other - best) > 1 else None
