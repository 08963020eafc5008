"""Draws the tasks that come whatever the pool does, a piece at a time and in order."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.spec.arrivals import Stage
from harness.workload.demand import stage_tasks
from harness.workload.draws import KIND, REPLICA, Floats, Keys, chance, key_for
from harness.workload.durations import GIVEN
from harness.workload.program import Op, Program
from harness.workload.spans import Phase, Span

PIECE = 1 << 16
ARRIVAL = np.dtype(
    [
        ("due_s", "f8"),
        ("key", "u8"),
        ("opening_s", "f8"),  # The length of its first step, if that is a wait.
        ("span", "i2"),
        ("kind", "i2"),
        ("turn", "i4"),  # Which of its span's batches it belongs to.
    ]
)
Arrivals = NDArray[Any]


def timed_arrivals(spans: Iterable[Span], keys: Keys, program: Program) -> Iterator[Arrivals]:
    """`keys` has one for each span."""
    streams: dict[int, list[Iterator[Arrivals]]] = {}
    for index, span in enumerate(spans):
        if not span.stage.loops:
            pieces = _of_span(span, index, keys[index, None], program)
            streams.setdefault(span.stream, []).append(pieces)
    return _merged([_gathered(each) for each in streams.values()])


def kinds_of(span: Span, keys: Keys) -> NDArray[np.int16]:
    if len(span.kinds) == 1:
        return np.full(len(keys), span.kinds[0], np.int16)
    drawn = np.searchsorted(span.shares[:-1], chance(keys, np.full(1, KIND)), "right")
    kinds: NDArray[np.int16] = np.array(span.kinds, np.int16)[drawn]
    return kinds


def _of_span(span: Span, index: int, key: Keys, program: Program) -> Iterator[Arrivals]:
    stage = span.stage
    # Picking from Poisson arrivals at random leaves Poisson arrivals, so none is drawn in vain.
    is_poisson = stage.rate is not None and stage.pattern == "poisson" and not span.trace
    expected = stage_tasks(stage) * (span.part if is_poisson else 1)
    first = 0
    for marks in _poisson_marks(expected, key) if is_poisson else _even_marks(expected):
        numbers = np.arange(first, first := first + len(marks))
        piece = np.zeros(len(marks), ARRIVAL)
        piece["key"] = keys = key_for(key, numbers)
        piece["span"], piece["kind"] = index, kinds_of(span, keys)
        if trace := span.trace:
            laps, rows = np.divmod(numbers, len(trace.arrival_s))
            looped = span.phase == Phase.CONTINUED
            offsets_s: NDArray[np.floating[Any]] = trace.arrival_s[rows] + (
                laps * (len(trace.arrival_s) / stage.closing_rate) if looped else 0
            )
            piece["opening_s"] = trace.service_s[rows]
        elif stage.rate is None:
            piece["turn"] = turns = numbers // (stage.burst or stage.batch or 1)
            offsets_s = turns * (stage.period_s or 0.0)
        else:
            offsets_s = _when_expected(marks / span.part if is_poisson else marks, stage)
        piece["due_s"] = span.start_s + offsets_s
        if span.part < 1 and not is_poisson:
            piece = piece[chance(keys, np.full(1, REPLICA)) < span.part]
        _draw_openings(piece, span, program)
        yield piece


def _draw_openings(piece: Arrivals, span: Span, program: Program) -> None:
    """Once for all the pools that will play them. The simulator would stall on each draw."""
    for kind in span.kinds:
        op = program.ops[first := program.routines[kind].first_op]
        if op.code == Op.WAIT and op.table != GIVEN:
            rows = np.flatnonzero(piece["kind"] == kind) if len(span.kinds) > 1 else slice(None)
            piece["opening_s"][rows] = program.drawn_s(first, piece["key"][rows])
    if span.stage.slower != 1:
        piece["opening_s"] *= span.stage.slower


def _even_marks(expected: float) -> Iterator[Floats]:
    count = math.ceil(expected - 1e-6)
    for first in range(0, count, PIECE):
        yield np.arange(first, min(first + PIECE, count), dtype=np.float64)


def _poisson_marks(expected: float, key: Keys) -> Iterator[Floats]:
    """Gaps of mean 1, so that another load squeezes the same draws and is easy to compare."""
    rng, reached = np.random.default_rng(key), 0.0
    while (left := expected - reached) > 0:
        gaps = rng.standard_exponential(min(int(left + 8 * math.sqrt(left) + 30), PIECE))
        gaps[0] += reached
        marks = np.cumsum(gaps, out=gaps)
        reached = marks[-1]
        yield marks[: np.searchsorted(marks, expected)]


def _when_expected(marks: Floats, stage: Stage) -> Floats:
    """Solves `rate * t + slope * t**2 / 2 = mark` for t, in a form that is stable at slope 0."""
    rate = stage.rate or 0.0
    if not (slope := (stage.closing_rate - rate) / stage.length_s):
        return marks / rate
    divisor = rate + np.sqrt(np.maximum(rate**2 + 2 * slope * marks, 0))
    offsets: Floats = np.divide(2 * marks, divisor, out=np.zeros_like(marks), where=divisor > 0)
    return offsets


def _gathered(spans: Iterable[Iterator[Arrivals]]) -> Iterator[Arrivals]:
    """One span after another, with the pieces of short ones joined. No piece is empty."""
    held: list[Arrivals] = []
    count = 0
    for piece in (piece for pieces in spans for piece in pieces):
        held.append(piece)
        if (count := count + len(piece)) >= PIECE // 2:
            yield piece if len(held) == 1 else np.concatenate(held)
            held, count = [], 0
    if count:
        yield np.concatenate(held)


def _merged(streams: list[Iterator[Arrivals]]) -> Iterator[Arrivals]:
    """Tasks that are due together go in the order of their streams."""
    heads = {stream: piece for stream in streams if (piece := next(stream, None)) is not None}
    while len(heads) > 1:
        # The stream whose piece ends first may have more that is due then. Later ones wait for it.
        shortest = min(heads, key=lambda stream: heads[stream]["due_s"][-1])
        horizon_s, ready, is_later = heads[shortest]["due_s"][-1], [], False
        for stream, piece in list(heads.items()):
            cut = np.searchsorted(piece["due_s"], horizon_s, "left" if is_later else "right")
            is_later |= stream == shortest
            ready.append(piece[:cut])
            if (rest := piece[cut:] if cut < len(piece) else next(stream, None)) is None:
                del heads[stream]
            else:
                heads[stream] = rest
        joined = np.concatenate(ready)
        yield joined[np.argsort(joined["due_s"], kind="stable")]
    for stream, piece in heads.items():
        yield piece
        yield from stream
