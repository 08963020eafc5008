"""Whether a setup has crossed its SLO: by a limit, in the long run, or by a fault."""

from dataclasses import dataclass
from typing import Literal

from harness.analysis.checks import Check
from harness.analysis.findings import Code, Finding
from harness.comparison.sides import Side

# Why a crossing is no regression: the limit moved and the figure did not; the old result was not
# put to the long run; the tasks differ, and so much that they could explain it; it is not refuted.
Excuse = Literal["tighter", "no-long-run", "chance", "unsettled"]


@dataclass(frozen=True)
class Crossing:
    """What speaks against the new setup, and did not against the old one."""

    fault: Check | Finding
    excuse: Excuse | None

    @property
    def leaves_doubt(self) -> bool:
        return self.excuse not in (None, "tighter")


def crossings(old: Side, new: Side) -> tuple[Crossing, ...]:
    before, after = old.row.judgement, new.row.judgement
    known = {each.code for each in before.findings if each.effect != "informs"}
    faults = [
        Crossing(each, _excuse_of_fault(old, new, each))
        for each in after.findings
        if each.code not in known and (each.effect == "refutes" or each.code == Code.STILL_GROWING)
        # The long run is played only for a setup that has not failed already.
        if before.verdict != "refuted" or not each.long
    ]
    misses = [
        Crossing(each, _excuse_of_miss(old, new, each))
        for each in after.broken
        if each.status == "missed" and _was_kept(old, each)
    ]
    return (*faults, *misses)


def _was_kept(old: Side, missed: Check) -> bool:
    """Short of `backed`, only a limit that the old repeats met beyond doubt can be crossed."""
    if old.row.verdict == "backed":
        return True
    was = old.check(missed.clause)
    return not missed.window and was is not None and was.status == "met"


def _excuse_of_fault(old: Side, new: Side, fault: Finding) -> Excuse | None:
    if fault.long and old.row.long_run is None:
        return "no-long-run"
    if fault.effect != "refutes":
        return "unsettled"
    return "chance" if _differ_only_by_chance(old, new) else None


def _excuse_of_miss(old: Side, new: Side, missed: Check) -> Excuse | None:
    clause, is_long = missed.clause, missed.window.long
    if is_long and old.row.long_run is None:
        return "no-long-run"
    was = old.check(clause, long=is_long)
    # If the figure has moved as well, its own change shows that.
    if was is None or clause.is_broken_by(was.value):
        return "tighter"
    apart = missed.high < was.low if clause.kind == "rate" else missed.low > was.high
    is_chance = _differ_only_by_chance(old, new) or (old.draws != new.draws and not apart)
    return "chance" if is_chance else None


def _differ_only_by_chance(old: Side, new: Side) -> bool:
    """A simulation has no code or machine behind it that could have changed."""
    return (
        old.row.engine == new.row.engine == "sim"
        and old.row.cell == new.row.cell
        and old.manifest.workload_digest == new.manifest.workload_digest
    )
