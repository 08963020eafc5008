"""What a few runs prove about others that were not played.

A search may skip a run only where these show that playing it could not change the answer.
"""

import math
from collections.abc import Sequence
from statistics import fmean

from harness.analysis.findings import LACK_OF_DATA, Code
from harness.analysis.intervals import t_interval, tasks_to_bound
from harness.analysis.judged import Judged
from harness.analysis.run import Run
from harness.analysis.verdict import FEWEST_TASKS, Judgement
from harness.spec.slo import Clause, Slo

FALLING_BEHIND = {Code.STILL_GROWING}
_ROUNDING = 1 - 1e-9
_FAR_FROM_FULL = 0.9  # The analysis takes a queue that was nearly full as one that filled.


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


def most_in_one_repeat(clause: Clause, repeats: int) -> float:
    """The most that a backed pool can show in any one repeat."""
    return clause.limit / (1.0 if clause.kind == "peak" else least_upper_end([1.0], repeats))


def rules_out(runs: Sequence[Run], slo: Slo, repeats: int) -> bool:
    """Whether these first runs keep their pool from being backed, whatever the others show."""
    if any(run.error or any(each.effect != "informs" for each in run.findings) for run in runs):
        return True
    return any(
        _out_of_reach(clause, [run.metrics[clause.column] for run in runs], repeats)
        for clause in slo.clauses
        if clause.kind != "rate"
    )


def _out_of_reach(clause: Clause, known: Sequence[float], repeats: int) -> bool:
    if not any(known) or any(map(math.isnan, known)):
        return False
    if clause.kind == "peak":
        return max(known) > clause.limit
    ceiling = 1.0 if clause.kind == "share" else math.inf
    return min(least_upper_end(known, repeats), ceiling) * _ROUNDING > clause.limit


def queue_never_mattered(runs: Sequence[Run]) -> bool:
    """Whether any longer queue would have played these runs in just the same way."""
    pool = runs[0].cell.setup.specs[0]
    if not pool.queue or any(run.error for run in runs):  # A hand-off works in another way.
        return False
    # In a pool that cannot grow, a full queue shows only as rejections. A warm-up's go uncounted.
    return all(
        run.metrics["peak_queue"] < pool.queue * _FAR_FROM_FULL
        or (pool.core == pool.max and not run.has_warmup and run.metrics["rejection_rate"] == 0)
        for run in runs
    )


def only_lacks_tasks(judgement: Judgement) -> bool:
    """Whether it is inconclusive for want of data, and for no fault of the pool's."""
    return judgement.verdict == "inconclusive" and judgement.blocks <= LACK_OF_DATA


def speaks_against(judgement: Judgement) -> bool:
    """Whether this is evidence against a pool, as opposed to too little evidence for it."""
    if only_lacks_tasks(judgement):
        return any(check.over_limit for check in judgement.checks)
    return judgement.verdict != "backed"


def tasks_in(judged: Judged) -> int:
    return sum(run.whole.offered for run in judged.runs if run.whole)


def tasks_needed(slo: Slo) -> int:
    """The fewest tasks, over all the repeats, that can back a pool."""
    rare = [
        1 - clause.percentile / 100 if clause.percentile else clause.limit
        for clause in slo.clauses
        if clause.kind in ("share", "percentile")
    ]
    return max([FEWEST_TASKS, *(tasks_to_bound(share) for share in rare if share)])
