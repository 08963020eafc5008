"""Fits arrival times with a few stages: level rates, ramps and bursts.

The stages are those of a Poisson process with the highest likelihood, less a penalty for each
stage (Scargle's Bayesian blocks, with ramps added). A burst stays at its full height however
short it is, and chance alone rarely starts a stage.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from harness.importers.samples import Floats, Indices

SHORT_PROFILE = 40  # Stages. Past this many, slight changes of rate are averaged.
_SLIGHT_CHANGE = math.log(1.5)
_MAX_CELLS = 100_000
_FEW_CANDIDATES, _MOST_CANDIDATES = 300, 1900
_CHANCE_LOSS = 10.0
_TICK_S = 0.001  # Logs cannot tell times closer than this apart.
_BURST_S = 0.005
_Ramps = set[tuple[int, int]]  # The cuts on either side of each.


@dataclass(frozen=True)
class Stage:
    """Arrivals at `rate` per second, ramping to `to`; or `burst` tasks at once."""

    start_s: float
    length_s: float = 0.0
    rate: float = 0.0
    to: float = 0.0
    burst: int = 0
    even: bool = False
    slower: float = 1.0

    @property
    def end_s(self) -> float:
        return self.start_s + self.length_s

    def rate_at(self, times_s: Floats) -> Floats:
        return np.interp(times_s, [self.start_s, self.end_s], [self.rate, self.to])

    def part(self, from_s: float, to_s: float) -> "Stage":
        rate, to = self.rate_at(np.array([from_s, to_s])).tolist()
        return replace(self, start_s=from_s, length_s=to_s - from_s, rate=rate, to=to)


class _Cells(NamedTuple):
    """Short runs of arrivals. A cut is the place of one of their edges."""

    rows: Indices  # How many came before each edge.
    edges_s: Floats
    sums_s: Floats  # Of the times of those arrivals.

    @classmethod
    def of(cls, start_s: Floats, end_s: float) -> "_Cells":
        rows = np.arange(0, start_s.size, math.ceil(start_s.size / _MAX_CELLS))
        sums_s = np.r_[0, np.cumsum(np.add.reduceat(start_s, rows))]
        return cls(np.append(rows, start_s.size), np.append(start_s[rows], end_s), sums_s)

    def pieces(self, cuts: Indices) -> tuple[Indices, Floats]:
        """The count and the length of each."""
        return np.diff(self.rows[cuts]), np.diff(self.edges_s[cuts])


def fit_stages(start_s: Floats, edge_s: float) -> tuple[list[Stage], list[str]]:
    """Stages for sorted arrival times, and notes on what they miss.

    A dip in the last `edge_s` is dropped: it is where the log was cut off, and it would pass
    for a load that had ended.
    """
    # The last request owns a gap as the others do, unless it is part of a closing burst.
    gaps_s = np.diff(start_s[-10:]) if start_s.size > 1 else np.zeros(1)
    cells = _Cells.of(start_s, start_s[-1] + min(gaps_s.mean(), 2 * np.median(gaps_s)))
    cuts, ramps, notes = _choose_cuts(cells)
    edges_s = cells.edges_s[cuts].tolist()
    rows = _with_whole_bursts(start_s, cells.rows[cuts], cells.edges_s[cuts]).tolist()
    stages, clumped = [], 0
    for piece, span_s, (first, end) in zip(
        pairwise(cuts.tolist()), pairwise(edges_s), pairwise(rows), strict=True
    ):
        stage = _stage(start_s[first:end], *span_s, ramp=piece in ramps)
        variance = _gap_variance(start_s[first:end], stage)
        if stage.burst or stage.length_s:
            stages.append(replace(stage, even=variance < 0.1))
        clumped += (end - first) * (variance > 1.7 + max(stage.rate, stage.to) * _TICK_S)
    if clumped > start_s.size / 4:
        notes.append(
            "Requests come in tighter clumps than these stages produce, which is harder on a "
            "pool. Confirm a verdict with --replay."
        )
    return _without_closing_dip(stages, edge_s), notes


def _choose_cuts(cells: _Cells) -> tuple[Indices, _Ramps, list[str]]:
    candidates = _merged(cells, np.arange(cells.rows.size), _MOST_CANDIDATES)
    cuts, ramps = _best_cuts(cells, _merged(cells, candidates, _FEW_CANDIDATES))
    if cuts.size <= SHORT_PROFILE // 2:
        return cuts, ramps, []
    cuts, ramps = _best_cuts(cells, candidates)
    if cuts.size > _MOST_CANDIDATES // 2:
        note = "Only the sharpest of its many bursts are kept. --replay keeps them all."
        return cuts, ramps, [note]
    return _without_slight_changes(cells, cuts), ramps, []


def _without_slight_changes(cells: _Cells, cuts: Indices) -> Indices:
    """Shortens a profile, but never at the price of a burst."""
    while cuts.size - 1 > SHORT_PROFILE:
        counts, lengths_s = cells.pieces(cuts)
        changes = np.abs(np.diff(np.log(counts / (lengths_s + _TICK_S))))
        if changes.min() > _SLIGHT_CHANGE:
            break
        cuts = np.delete(cuts, 1 + changes.argmin())
    return cuts


def _with_whole_bursts(start_s: Floats, cuts: Indices, edges_s: Floats) -> Indices:
    """Gives each burst the requests that came with it but were cut into its neighbours."""
    bursts = np.flatnonzero(np.diff(edges_s) <= _BURST_S)
    rows = cuts.copy()
    rows[bursts] = np.searchsorted(start_s, edges_s[bursts], "left")
    rows[bursts + 1] = np.searchsorted(start_s, edges_s[bursts + 1], "right")
    return np.maximum.accumulate(rows)


def _level_score(counts: Indices, lengths_s: Floats) -> Floats:
    """The log-likelihood of a level rate, less terms that no choice of stages changes."""
    score: Floats = np.log(counts / (lengths_s + _TICK_S)) * counts.astype(np.float64)
    return score


def _merged(cells: _Cells, cuts: Indices, most: int) -> Indices:
    """Removes the cuts that matter least, until `most` pieces are left."""
    while (excess := cuts.size - 1 - most) > 0:
        counts, lengths_s = cells.pieces(cuts)
        apart = _level_score(counts, lengths_s)
        joined = _level_score(counts[:-1] + counts[1:], lengths_s[:-1] + lengths_s[1:])
        # The dither breaks ties, of which evenly spaced arrivals are full.
        loss = apart[:-1] + apart[1:] - joined + np.arange(joined.size) % 2 * 1e-3
        padded = np.r_[np.inf, loss, np.inf]
        removable = np.flatnonzero((loss < padded[:-2]) & (loss <= padded[2:]))
        cheap = np.count_nonzero(loss[removable] <= min(np.median(loss), _CHANCE_LOSS))
        # Losing a burst's one cut frees its other, so give up bursts a few at a time.
        take = min(excess, cheap or math.ceil(excess / 4), removable.size)
        cuts = np.delete(cuts, 1 + removable[np.argpartition(loss[removable], take - 1)[:take]])
    return cuts


def _tilt(mean_offset_s: Floats | float, length_s: Floats | float) -> Floats:
    """A ramp's rise over its mean rate, halved: 0 is level and 1 starts from nothing."""
    tilt: Floats = np.clip(6 * (mean_offset_s / np.maximum(length_s, _TICK_S) - 0.5), -1, 1)
    return tilt


def _best_cuts(cells: _Cells, cuts: Indices) -> tuple[Indices, _Ramps]:
    """The best subset of the cuts, by dynamic programming, and which pieces are ramps."""
    penalty = 4 + 0.6 * math.log(cells.rows[-1] + 1)
    rows, edges_s, sums_s = (each[cuts] for each in cells)
    best = np.zeros(cuts.size)
    came_from = [(0, False)]
    for end in range(1, cuts.size):
        counts, lengths_s = rows[end] - rows[:end], edges_s[end] - edges_s[:end]
        square = _tilt((sums_s[end] - sums_s[:end]) / counts - edges_s[:end], lengths_s) ** 2
        # The series for what a linear density gains on a level one.
        ramp_gain = counts * square * (1 / 6 + square * (1 / 60 + square / 120)) - penalty * 0.7
        ramp_gain[lengths_s < 1] = 0
        scores = best[:end] + _level_score(counts, lengths_s) + ramp_gain.clip(0) - penalty
        first = int(scores.argmax())
        best[end] = scores[first]
        came_from.append((first, ramp_gain[first] > 0))
    chosen, ramps = [cuts.size - 1], set()
    while end := chosen[-1]:
        first, is_ramp = came_from[end]
        chosen.append(first)
        if is_ramp:
            ramps.add((int(cuts[first]), int(cuts[end])))
    return cuts[chosen[::-1]], ramps


def _stage(start_s: Floats, from_s: float, to_s: float, ramp: bool) -> Stage:
    length_s = to_s - from_s
    if length_s <= _BURST_S:
        return Stage(from_s, burst=start_s.size)
    tilt = float(_tilt(start_s.mean() - from_s, length_s)) if ramp and start_s.size else 0.0
    rate = start_s.size / length_s
    return Stage(from_s, length_s, rate * (1 - tilt), rate * (1 + tilt))


def _gap_variance(start_s: Floats, stage: Stage) -> float:
    """Of the gaps, in units of the expected gap: 1 for Poisson arrivals and 0 for even ones."""
    if stage.burst or start_s.size < 20:
        return 1.0
    middle_s = start_s[max(0, start_s.size // 2 - 10_000) :][:20_000]
    return float(np.var(np.diff(middle_s) * stage.rate_at(middle_s[1:])))


def _without_closing_dip(stages: list[Stage], edge_s: float) -> list[Stage]:
    closing = [stage for stage in stages if stage.start_s >= stages[-1].end_s - edge_s]
    earlier = stages[: len(stages) - len(closing)]
    if not earlier or earlier[-1].length_s < 5 * edge_s:
        return stages
    is_dip = all(not s.burst and max(s.rate, s.to) < earlier[-1].to for s in closing)
    return earlier if is_dip else stages


def with_slowdown(stages: list[Stage], from_s: float, to_s: float, factor: float) -> list[Stage]:
    """The same arrivals, with those in a span of time marked as slower."""
    parts = []
    for stage in stages:
        inner = [s for s in (from_s, to_s) if stage.start_s + _BURST_S < s < stage.end_s - _BURST_S]
        edges_s = [stage.start_s, *inner, stage.end_s]
        parts += [stage.part(*span) for span in pairwise(edges_s)] if inner else [stage]
    return [
        replace(part, slower=factor) if from_s <= part.start_s + part.length_s / 2 < to_s else part
        for part in parts
    ]
