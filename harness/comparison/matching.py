"""Matches the setups of two results, and says whether any got worse."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from harness.analysis.verdict import FEWEST_TASKS
from harness.comparison.changes import Change, Contrast, judge_changes
from harness.comparison.context import Note, context_notes
from harness.comparison.crossing import Crossing, crossings
from harness.comparison.metrics import Tolerance, metrics_for
from harness.comparison.sides import Side, sides_of
from harness.errors import InputError
from harness.results.model import Evidence, PoolResult

Outcome = Literal["regressed", "inconclusive", "no-regression"]
WORST_FIRST: tuple[Outcome, ...] = ("regressed", "inconclusive", "no-regression")
_MOST_NAMES = 5


@dataclass(frozen=True)
class Doubt:
    """Why the runs of one side could not have shown a regression."""

    reason: Literal["failed", "one-repeat", "few-tasks", "lag"]
    side: str  # "old" or "new".
    runs: int = 0  # That failed.


@dataclass(frozen=True)
class Match:
    """A row of the old result beside its counterpart in the new one."""

    name: str
    old: PoolResult
    new: PoolResult
    changes: tuple[Change, ...]
    crossings: tuple[Crossing, ...]
    doubts: tuple[Doubt, ...]

    @property
    def regressions(self) -> list[Change]:
        return [each for each in self.changes if each.status == "worse"]

    @property
    def unclear(self) -> list[Change]:
        return [each for each in self.changes if each.status == "unclear" and each.metric.major]

    @property
    def has_crossed(self) -> bool:
        by_change = any(each.remark == "crosses" for each in self.regressions)
        return by_change or any(each.excuse is None for each in self.crossings)

    @property
    def lost_backing(self) -> bool:
        return self.old.verdict == "backed" and self.new.verdict == "refuted"

    @property
    def verdict(self) -> Outcome:
        if self.regressions or self.has_crossed:
            return "regressed"
        is_open = self.doubts or self.unclear or any(each.leaves_doubt for each in self.crossings)
        return "inconclusive" if is_open else "no-regression"


@dataclass(frozen=True, repr=False)
class Matches:
    matches: tuple[Match, ...]
    context: tuple[Note, ...]  # What else differs between the two, and what was left out.
    tolerance: Tolerance

    @property
    def verdict(self) -> Outcome:
        return min((match.verdict for match in self.matches), key=WORST_FIRST.index)


def match_results(
    old: Mapping[str, Evidence], new: Mapping[str, Evidence], tolerance: Tolerance
) -> Matches:
    """Each side has its results by name: one with an empty name, or a folder of decisions."""
    notes = list(_unmatched(old, new, "decision"))
    pairs: list[tuple[str, Side, Side]] = []
    contrasts = []
    for decision in (name for name in old if name in new):
        before, after, prefix = old[decision], new[decision], f"{decision}: " if decision else ""
        befores, afters = _named_alike(before, after)
        notes += context_notes(before, after, decision)
        notes += _unmatched(befores, afters, "pool", decision)
        metrics = metrics_for([*before.manifest.slo, *after.manifest.slo])
        for name in (name for name in befores if name in afters):
            pairs.append((prefix + name, befores[name], afters[name]))
            contrasts.append([Contrast(each, befores[name], afters[name]) for each in metrics])
    matches = [
        Match(name, was.row, now.row, changes, crossings(was, now), tuple(_doubts(was, now)))
        for (name, was, now), changes in zip(
            pairs, judge_changes(contrasts, tolerance), strict=True
        )
    ]
    return Matches(tuple(matches), tuple(notes), tolerance)


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _unmatched(
    old: Mapping[str, object], new: Mapping[str, object], noun: str, decision: str = ""
) -> Iterator[Note]:
    if not old.keys() & new.keys():
        raise InputError(
            f"these results cannot be compared, since they have no {noun} in common. The old "
            f"one has {some(list(old))}, and the new one has {some(list(new))}. Run the same "
            f"{noun}s for both, or a single pool for each."
        )
    if gone := tuple(name for name in old if name not in new):
        yield Note("unmatched", gone, (), decision)
    if come := tuple(name for name in new if name not in old):
        yield Note("unmatched", (), come, decision)


def _named_alike(old: Evidence, new: Evidence) -> tuple[dict[str, Side], dict[str, Side]]:
    """One setup on each side is compared whatever its name, and at several loads load by load."""
    if len(old.verdicts.pools) == len(new.verdicts.pools) == 1:
        [(was, before)], [(now, after)] = sides_of(old).items(), sides_of(new).items()
        return {_renamed(was, now): before}, {_renamed(was, now): after}
    names = [{row.name for row in each.verdicts.pools} for each in (old, new)]
    shared = _renamed(*names[0], *names[1]) if len(names[0]) == len(names[1]) == 1 else None
    return sides_of(old, shared), sides_of(new, shared)


def _renamed(old: str, new: str) -> str:
    return old if old == new else f"{old} → {new}"


def _doubts(old: Side, new: Side) -> Iterator[Doubt]:
    for which, side in (("old", old), ("new", new)):
        if failed := sum(bool(run.get("error")) for run in side.runs):
            yield Doubt("failed", which, failed)
        elif len(side.runs) < 2:
            yield Doubt("one-repeat", which)
        elif sum(side.values("offered").values()) < FEWEST_TASKS:
            yield Doubt("few-tasks", which)
        elif side.row.judgement.disturbed:
            yield Doubt("lag", which)
