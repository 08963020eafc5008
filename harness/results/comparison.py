"""Matches the pools of two results, and says whether any got worse."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from harness.analysis.verdict import FEWEST_TASKS
from harness.errors import InputError
from harness.results.changes import Change, Contrast, Side, Tolerance, judge_changes, metrics_for
from harness.results.model import Evidence, PoolResult
from harness.spec.units import format_count

Outcome = Literal["regressed", "inconclusive", "no-regression"]
WORST_FIRST: tuple[Outcome, ...] = ("regressed", "inconclusive", "no-regression")
_MOST_NAMES = 5


@dataclass(frozen=True)
class Match:
    """A pool of the old result beside its counterpart in the new one."""

    name: str
    old: PoolResult
    new: PoolResult
    changes: tuple[Change, ...]
    doubts: tuple[str, ...]  # Why these runs could not have shown a regression.

    @property
    def regressions(self) -> list[Change]:
        return [each for each in self.changes if each.status == "worse"]

    @property
    def unclear(self) -> list[Change]:
        return [each for each in self.changes if each.status == "unclear" and each.metric.major]

    @property
    def lost_backing(self) -> bool:
        return self.old.verdict == "backed" and self.new.verdict == "refuted"

    @property
    def verdict(self) -> Outcome:
        if self.regressions:
            return "regressed"
        return "inconclusive" if self.doubts or self.unclear else "no-regression"


@dataclass(frozen=True, repr=False)
class Matches:
    matches: tuple[Match, ...]
    notes: tuple[str, ...]  # What else differs between the two, and what was left out.
    tolerance: Tolerance

    @property
    def verdict(self) -> Outcome:
        return min((match.verdict for match in self.matches), key=WORST_FIRST.index)


def match_results(
    old: Mapping[str, Evidence], new: Mapping[str, Evidence], tolerance: Tolerance
) -> Matches:
    """Each side has its results by name: one with an empty name, or a folder of decisions."""
    decisions, notes = _common(old, new, "decision")
    pairs: list[tuple[str, Side, Side]] = []
    contrasts = []
    for decision in decisions:
        before, after, prefix = old[decision], new[decision], f"{decision}: " if decision else ""
        found, unmatched = _pair_pools(before, after)
        notes += [prefix + note for note in (*_differences(before, after), *unmatched)]
        metrics = metrics_for([*before.manifest.slo, *after.manifest.slo])
        for name, old_side, new_side in found:
            pairs.append((prefix + name, old_side, new_side))
            contrasts.append([Contrast(metric, old_side, new_side) for metric in metrics])
    matches = [
        Match(name, before.pool, after.pool, changes, tuple(_doubts(before, after)))
        for (name, before, after), changes in zip(
            pairs, judge_changes(contrasts, tolerance), strict=True
        )
    ]
    return Matches(tuple(matches), tuple(notes), tolerance)


def _common(
    old: Mapping[str, object], new: Mapping[str, object], noun: str
) -> tuple[list[str], list[str]]:
    """The names on both sides, and notes on the rest."""
    if not (common := [name for name in old if name in new]):
        raise InputError(
            f"these results cannot be compared, since they have no {noun} in common. The old "
            f"one has {_some(list(old))}, and the new one has {_some(list(new))}. Run the same "
            f"{noun}s for both, or a single pool for each."
        )
    only = {"old": [n for n in old if n not in new], "new": [n for n in new if n not in old]}
    return common, [
        f"Not compared, since only the {which} result has them: {_some(names)}."
        for which, names in only.items()
        if names
    ]


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _pair_pools(old: Evidence, new: Evidence) -> tuple[list[tuple[str, Side, Side]], list[str]]:
    if len(old.pools) == len(new.pools) == 1:
        [(before_name, before)], [(after_name, after)] = _sides(old).items(), _sides(new).items()
        return [(_renamed(before_name, after_name), before, after)], []
    names = [{pool.name for pool in each.pools} for each in (old, new)]
    # One pool on each side, at several loads, is matched by load alone.
    shared = _renamed(*names[0], *names[1]) if len(names[0]) == len(names[1]) == 1 else None
    befores, afters = _sides(old, shared), _sides(new, shared)
    common, notes = _common(befores, afters, "pool")
    return [(name, befores[name], afters[name]) for name in common], notes


def _renamed(old: str, new: str) -> str:
    return old if old == new else f"{old} → {new}"


def _sides(result: Evidence, name: str | None = None) -> dict[str, Side]:
    runs = iter(result.run_rows)
    # A search can hold a pool twice: as simulated, and as confirmed.
    times = Counter((pool.name, pool.cell.load) for pool in result.pools)
    sides = {}
    for pool in result.pools:
        load = "" if pool.cell.load == 1 else f" at load {pool.cell.load:.12g}"
        engine = f" on {pool.engine}" if times[pool.name, pool.cell.load] > 1 else ""
        own = list(islice(runs, pool.repeats))
        sides[f"{name or pool.name}{load}{engine}"] = Side(pool, own, result.manifest.streams)
    return sides


def _doubts(old: Side, new: Side) -> Iterator[str]:
    for which, side in (("old", old), ("new", new)):
        if failed := sum(bool(run.get("error")) for run in side.runs):
            yield f"{format_count(failed, f'{which} run')} failed. Play them again with --resume."
        elif len(side.runs) < 2:
            yield f"One {which} repeat cannot show the noise. Use --repeats 5."
        elif sum(side.values("offered").values()) < FEWEST_TASKS:
            yield f"The {which} runs have under {FEWEST_TASKS} tasks. Lengthen the profile."
        elif side.pool.judgement.disturbed:
            yield f"The harness lagged in the {which} runs. Play them on a quieter machine."


def _differences(old: Evidence, new: Evidence) -> Iterator[str]:
    before, after = old.manifest, new.manifest
    if before.workload_digest != after.workload_digest:
        keys = sorted({*before.profile, *after.profile})
        edited = [key for key in keys if before.profile.get(key) != after.profile.get(key)]
        yield (
            "The workload changed, so a difference need not be the pool's doing. The profiles "
            f"differ in: {', '.join(edited) or 'the replay file'}."
        )
    old_facts, new_facts = _facts(old), _facts(new)
    for what, was in old_facts.items():
        now = new_facts[what]
        if was != now:
            yield f"The {what} changed: {_only(was, now)} → {_only(now, was)}."
    if before.streams != after.streams:
        yield "The releases draw different tasks from a seed, so repeats are not paired."
    elif before.seed != after.seed:
        yield "The seeds differ, so repeats are not paired, and small changes cannot show."


def _facts(result: Evidence) -> dict[str, list[str]]:
    manifest = result.manifest
    hosts = {f"host {run['machine']}" for run in result.run_rows if run.get("machine")}
    options = {
        option for row in result.pools for pool in row.cell.setup.specs for option in pool.options
    }
    return {
        "engine": [manifest.engine, *_listed(manifest.engine_facts)],
        "machine": [*_listed(manifest.machine), *sorted(hosts)],
        "software": _listed(manifest.versions),
        "SLO": [str(clause) for clause in manifest.slo],
        "pool options": sorted(options),
    }


def _listed(facts: Mapping[str, object]) -> list[str]:
    return [f"{key} {value}" for key, value in facts.items() if value != ""]


def _only(facts: Sequence[str], others: Sequence[str]) -> str:
    return _some([fact for fact in facts if fact not in others]) or "none"
