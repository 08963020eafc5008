"""Writes out the turns of a script's loops: more of them than any run can get through."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from harness.workload.arrivals import ARRIVAL, Arrivals, kinds_of
from harness.workload.demand import SHORTEST_TURN_S
from harness.workload.draws import THINK, Floats, Ints, Keys, key_for
from harness.workload.program import NONE
from harness.workload.script import Script
from harness.workload.spans import Span

_TRIAL_DRAWS = 2_000
_FASTEST_PER_S = 20_000  # No loop gets more tasks through a service whose times are not known.


class Turns(NamedTuple):
    """A row for each batch. See `Schedule`."""

    size: Ints
    next: Ints
    instead: Ints
    delay_s: Floats
    refusal_s: Floats
    closes_s: Floats


def most_turns(
    span: Span, tables: Floats, own_s: Callable[[Span, Keys], Floats] | None, threads: float
) -> int:
    """For one loop of a span.

    `own_s` draws the least time of tasks, if it is known. `threads` is the most that can share a
    batch of which none is rejected.
    """
    size, keys = span.stage.batch or 1, key_for(np.zeros(1, np.uint64), np.arange(_TRIAL_DRAWS))
    think_s = span.think.draw(tables, keys, THINK)
    think_s = np.minimum(think_s, think_s.mean())  # Bounded, so that sums keep near their mean.
    if own_s is None:
        turn_s = think_s.mean() + max(span.loops * size / _FASTEST_PER_S, SHORTEST_TURN_S)
    else:
        # Any one task may be all that a turn completes.
        quickest_s = np.minimum(np.sort(own_s(span, keys)), span.refusal_s)
        work_s = np.diff(-(np.linspace(1, 0, _TRIAL_DRAWS + 1) ** size)) @ quickest_s
        work_s = max(work_s, quickest_s.mean() * size / threads)
        turn_s = think_s.mean() + max(work_s, SHORTEST_TURN_S)
    expected = float(span.stage.length_s / turn_s)
    return math.ceil(1.2 * expected + 6 * math.sqrt(expected) + 10)


def write_turns(script: Script, counts: Sequence[int]) -> tuple[Arrivals, Turns]:
    """The tasks of `counts[span]` turns of each loop, batch after batch, and those batches."""
    firsts = np.cumsum([0, *(s.loops * n for s, n in zip(script.spans, counts, strict=True))])
    tasks, turns = [], []
    for index, (span, count) in enumerate(zip(script.spans, counts, strict=True)):
        if not span.loops:
            continue
        size, batches = span.stage.batch or 1, span.loops * count
        user, number = np.divmod(np.arange(batches), count)
        keys = key_for(key_for(script.keys[index, None], user), number)
        instead = np.full(batches, NONE)
        if span.then != NONE:
            goes_on = user < script.spans[span.then].loops
            instead[goes_on] = firsts[span.then] + user[goes_on] * counts[span.then]
        turns.append(
            Turns(
                np.full(batches, size, np.int32),
                np.where(number + 1 < count, firsts[index] + np.arange(batches) + 1, NONE),
                instead,
                span.think.draw(script.program.tables, keys, THINK),
                np.full(batches, span.refusal_s),
                np.full(batches, span.end_s),
            )
        )
        piece = np.zeros(batches * size, ARRIVAL)
        piece["key"] = key_for(np.repeat(keys, size), np.tile(np.arange(size), batches))
        piece["span"], piece["kind"] = index, kinds_of(span, piece["key"])
        piece["turn"], piece["due_s"] = np.repeat(number, size), math.nan
        mine = script.loops.span == index
        piece["due_s"].reshape(span.loops, count, size)[script.loops.user[mine], 0] = (
            script.loops.due_s[mine, None]
        )
        tasks.append(piece)
    size_of, next_of, instead, *times_s = map(np.concatenate, zip(*turns, strict=True))
    indexes = next_of.astype(np.int32), instead.astype(np.int32)
    return np.concatenate(tasks), Turns(size_of, *indexes, *times_s)
