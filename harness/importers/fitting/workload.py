"""Drafts the workload behind a log: its stages, its times without queueing, and its ceiling."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.importers.fitting.arrivals import own_stages, stages_of
from harness.importers.fitting.ceilings import keep_standing_queue, steps_behind
from harness.importers.fitting.congestion import Traffic
from harness.importers.fitting.draft import Draft, Kind
from harness.importers.fitting.stages import Stage, with_slowdown
from harness.importers.fitting.standing_queue import rate_behind_standing_queue
from harness.importers.fitting.stated import StatedPool
from harness.importers.logs.model import Log
from harness.importers.samples import Mask, pooled, without
from harness.spec.limits import MAX_STAGES

_FEWEST_CALM = 20
_FEWEST_FOR_A_TAIL = 500
_MOST_KINDS = 8


class Workload:
    def __init__(self, log: Log, pool: StatedPool | None) -> None:
        self._log, self._pool = log, pool
        self._has_own_arrivals = True
        self._usable = _without_quick_failures(log)
        self._traffic = Traffic(log, self._usable)
        self.draft = Draft(log.sorted_took_s, saturated=log.reading.ceiling is not None)
        if log.failed.any() and not log.failed.all():
            self.draft.slowest_success_s = float(log.took_s.max(where=~log.failed, initial=0))

    def replay(self) -> Draft:
        self._note_closed_loop()
        if knee := self._traffic.queueing_from():
            self._take_out_queueing(knee, kept_by="--replay")
        return self.draft

    def fit(self, keep_queueing: bool, stages: list[Stage] | None = None) -> Draft:
        """`stages` stand in for the log's own arrivals."""
        log, draft, traffic = self._log, self.draft, self._traffic
        if left_out := self._usable.size - np.count_nonzero(self._usable):
            draft.notes.append(
                f"Quick failures count as arrivals, but not towards task times: {left_out:,}."
            )
        self._has_own_arrivals = stages is None
        if stages is None:
            self._note_closed_loop()
            draft.stages, notes = stages_of(log)
            draft.notes += notes
        else:
            draft.stages = stages
        draft.calm_s = without(log.sorted_took_s, log.took_s[~self._usable])
        draft.kinds = [Kind("task", [{"wait": draft.calm_s}])]
        if log.reading.ceiling:
            draft.kinds[0].steps = steps_behind(
                draft, self._pool, log.reading.ceiling, [draft.calm_s]
            )[0]
        elif knee := traffic.queueing_from():
            self._take_out_queueing(knee, kept_by="--keep-queueing" * keep_queueing)
        elif per_s := rate_behind_standing_queue(log, self._usable):
            keep_standing_queue(draft, per_s, keep_queueing)
        elif stages is None and traffic.mix_shifts():
            self._give_names_own_arrivals()
        elif stages is None:
            self._find_slowdowns()
        if (count := draft.calm_s.size) < _FEWEST_FOR_A_TAIL:
            draft.notes.append(
                f"Task times rest on too few requests to show the tail: {count:,}. "
                "Use a longer log."
            )
        return draft

    def _note_closed_loop(self) -> None:
        evidence = self._log.reading.closed_loop
        if not evidence and (level := self._traffic.pinned_at()):
            evidence = f"the requests in flight stay pinned at {level:,}"
        if evidence:
            self.draft.closed_loop = True
            self.draft.notes.append(
                f"This is a closed-loop test: {evidence}. A slow server then slows the arrivals, "
                "so they understate real demand. Raise the rates to what you expect, or check "
                "with --load."
            )

    def _take_out_queueing(self, knee: int, kept_by: str) -> None:
        """Each name keeps its share of the requests, with the times that it had when calm."""
        traffic, draft = self._traffic, self.draft
        queued = traffic.levels >= knee
        slowed = traffic.slowed_names(queued)
        behind = slowed[traffic.groups]
        times_s, counts = [], []
        for group in np.unique(traffic.groups[behind]):
            named = traffic.groups == group
            calm = named & ~queued
            is_enough = calm.sum() >= min(_FEWEST_CALM, named.sum() / 4)
            times_s.append(np.sort(traffic.took_s[calm if is_enough else named]))
            counts.append(int(named.sum()))
        ceiling, draft.saturated = traffic.ceiling(knee, behind), True
        parts = [(pooled(times_s, counts), sum(counts))]
        if not behind.all():
            parts.append((np.sort(traffic.took_s[~behind]), int((~behind).sum())))
        draft.calm_s = pooled([times for times, _ in parts], [count for _, count in parts])
        if kept_by:
            draft.holds_queueing = True
            draft.notes.append(
                f"The server was saturated: {ceiling.evidence}, which is queueing. "
                f"{kept_by} keeps it in the task times, which so overstate the work."
            )
            return
        names = [traffic.names[group] for group in np.flatnonzero(slowed)]
        titles = [names[0] if len(names) == 1 else "requests that queued", "requests that did not"]
        steps = steps_behind(draft, self._pool, ceiling, [times for times, _ in parts])
        draft.kinds = [Kind(title, each) for title, each in zip(titles, steps, strict=False)]
        if len(steps) > 1:
            self._share_out([behind, ~behind])

    def _give_names_own_arrivals(self) -> None:
        traffic = self._traffic
        groups = np.minimum(traffic.groups, _MOST_KINDS)
        self.draft.kinds = [
            Kind(
                traffic.names[group if group < _MOST_KINDS else -1],
                [{"wait": np.sort(traffic.took_s[groups == group])}],
            )
            for group in np.unique(groups)
        ]
        self._share_out([groups == group for group in np.unique(groups)])
        self.draft.notes.append(
            "Costly requests come at times of their own, so each name is a kind of its own."
        )

    def _share_out(self, members: Sequence[Mask]) -> None:
        """Gives each kind its own arrivals, since one blend would spread out a rush of one kind."""
        traffic, draft = self._traffic, self.draft
        streams = [
            own_stages(traffic.start_s[each], traffic.weight, draft.stages[-1].end_s)
            for each in members
        ]
        can_play = self._has_own_arrivals and sum(map(len, streams)) <= MAX_STAGES
        for kind, stages, each in zip(draft.kinds, streams, members, strict=True):
            kind.share, kind.stages = float(each.mean()), stages if can_play else []

    def _find_slowdowns(self) -> None:
        """Marks slow spells as `slower`, since spread over the run they would do far less harm."""
        log, draft, spans = self._log, self.draft, self._traffic.slowdowns()
        if not spans:
            return
        insides = [self._usable & (log.start_s >= a) & (log.start_s < b) for a, b in spans]
        normal: Mask = self._usable & ~np.logical_or.reduce(insides)
        normal_s = log.took_s[normal].mean() if normal.any() else 0
        if normal_s < 1e-4:
            return
        for span, inside in zip(spans, insides, strict=True):
            if inside.any():
                factor = float(np.clip(log.took_s[inside].mean() / normal_s, 1, 1e6))
                draft.stages = with_slowdown(draft.stages, *span, factor)
        draft.calm_s = np.sort(log.took_s[normal])
        draft.kinds = [replace(draft.kinds[0], steps=[{"wait": draft.calm_s}])]
        draft.notes.append(
            "At times requests were slow with no more work getting done, as when a dependency "
            "slows down. Those stages are marked `slower`, and task times come from the rest."
        )


def _without_quick_failures(log: Log) -> Mask:
    """A rejection does none of the work. A time-out is slow, and belongs to the tail."""
    if log.failed.all() or not log.failed.any():
        return np.ones(log.failed.size, bool)
    succeeded = log.sample[~log.failed[log.sample]]
    usual_s = np.median(log.took_s[succeeded if succeeded.size else ~log.failed])
    quick: Mask = log.failed & (log.took_s < usual_s)
    return ~quick
