"""What a few runs prove about the verdict that all the repeats would give."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import fmean

from harness.analysis.checks import allowed_share
from harness.analysis.findings import LACK_OF_DATA
from harness.analysis.intervals import t_interval, tasks_to_bound
from harness.analysis.judged import Judged
from harness.analysis.run import Run
from harness.analysis.verdict import FEWEST_TASKS, Judgement
from harness.analysis.windows import Window
from harness.spec.profile import Profile
from harness.spec.slo import Clause

_ROUNDING = 1 - 1e-9


def least_upper_end(known: Sequence[float], repeats: int) -> float:
    """The lowest that the t-interval can end, whatever the repeats still to be played show."""
    mean, unknown = fmean(known), repeats - len(known)
    squares = math.fsum((value - mean) ** 2 for value in known)
    # The end is convex in the unknown values, so it is lowest when they are equal. At `gap` below
    # the mean, it is mean - pull * gap + sqrt(reach * (squares + spread * gap**2)).
    pull, spread = unknown / repeats, len(known) * unknown / repeats
    reach = (t_interval([1.0] + [0.0] * (repeats - 1)).high - 1 / repeats) ** 2 / (1 - 1 / repeats)
    curve = spread * (reach * spread - pull**2)
    gap = pull * math.sqrt(squares / curve) if curve > 0 else mean
    return t_interval([*known, *[max(mean - gap, 0.0)] * unknown]).high


@cache
def most_in_one_repeat(clause: Clause, repeats: int) -> float:
    """The most that a backed setup can show in any one repeat."""
    return clause.limit / (1.0 if _goes_by_worst(clause) else least_upper_end([1.0], repeats))


def is_out_of_reach(clause: Clause, runs: Sequence[Run], repeats: int) -> bool:
    """Whether these first runs keep the clause from being met, whatever the others show."""
    known = [_figure(clause, run) for run in runs]
    if not any(known) or any(map(math.isnan, known)):
        return False
    if _goes_by_worst(clause):
        return max(known) > clause.limit
    ceiling = 1.0 if clause.kind == "share" else math.inf
    return min(least_upper_end(known, repeats), ceiling) * _ROUNDING > clause.limit


def _goes_by_worst(clause: Clause) -> bool:
    return clause.kind == "peak" or clause.percentile == 100


def _figure(clause: Clause, run: Run) -> float:
    if clause.kind == "peak":
        return run.metrics.get(clause.column, math.nan)
    sample = run.sample(Window(), clause.of)
    if clause.kind == "rate" or not sample or not sample.offered:
        return math.nan
    if clause.percentile:
        return sample.percentile_ms(clause.percentile)
    return sample.count(clause.key) / sample.offered


def is_backed(judged: Judged) -> bool:
    return judged.judgement.verdict == "backed"


def looks_well(judged: Judged) -> bool:
    """Whether it is within its limits so far, though perhaps not beyond chance."""
    return judged.judgement.is_hopeful and not judged.judgement.broken


def only_lacks_tasks(judgement: Judgement) -> bool:
    """Whether it is inconclusive for want of data, and for no fault of the setup's."""
    return judgement.verdict == "inconclusive" and judgement.blocks <= LACK_OF_DATA


def speaks_against(judgement: Judgement) -> bool:
    """Whether this is evidence against a setup, as opposed to too little evidence for it."""
    if only_lacks_tasks(judgement):
        return any(check.over_limit for check in judgement.checks)
    return judgement.verdict != "backed"


def tasks_in(judged: Judged) -> int:
    return sum(run.whole.offered for run in judged.runs if run.whole)


def tasks_needed(profile: Profile) -> int:
    """The fewest tasks, over all the repeats, that can back a setup."""
    counted = (each for each in profile.clauses if each.kind in ("percentile", "share"))
    rare = [allowed_share(each) for each in counted if not each.of]
    return max([FEWEST_TASKS, *(tasks_to_bound(share) for share in rare if share)])
