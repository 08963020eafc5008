"""What to do about the best of the setups that were tried, and what it costs."""

import math
from collections.abc import Sequence

from harness.analysis.verdict import Verdict
from harness.results.model import PoolResult
from harness.spec.units import format_count
from harness.wording.phrases import listed, show_ms

# How `results.ranking` orders backed setups.
_MEASURES = {
    "pool": "has the lowest limit on threads, and then the shortest queue",
    "setup": "has the fewest replicas, and then the lowest limits on threads, units and queues",
}
_COSTS = {
    "loss": "it loses {} of the tasks (the SLO allows {})",
    "caller_ran": "{} of the tasks run on their caller's thread (the SLO allows {})",
}


def recommend(best: PoolResult, verdicts: Sequence[Verdict], noun: str, *, loads: bool) -> str:
    """`verdicts` has each setup's worst over its `loads`, if several. `noun` is pool or setup."""
    name, verdict, several = best.name, best.verdict, len(verdicts) > 1
    if verdict == "failed":
        return "Fix what made the run fail, and repeat it."
    if best.cell.pool is None and verdict != "inconclusive":
        kept = "keeps the SLO, so nothing here calls for a change"
        return f"{name} {kept if verdict == 'backed' else 'misses the SLO: give it more capacity'}."
    if verdict == "inconclusive" and several:
        return f"None of these {noun}s is backed yet. {name} is one that these runs do not refute."
    if verdict == "inconclusive":
        return f"Do not rely on {name} yet: these runs neither back nor refute it."
    if verdict == "refuted":
        which = f"any of these {noun}s" if several else name
        mended = best.fixes and any(fix.verdict == "backed" for fix in best.fixes.found)
        search = "" if mended else " The size command searches for one that holds."
        return f"Do not use {which} for this workload.{search}"
    everywhere = " at every load tried" * loads
    words = [f"Keep {name}: it is backed{everywhere}."]
    if verdicts.count("backed") > 1:
        words = [f"Of the {noun}s that are backed{everywhere}, {name} {_MEASURES[noun]}."]
    elif several:
        words = [f"Of these {noun}s, only {name} is backed{everywhere}."]
    words.append(_cost(best))
    if several:
        words.append("The size command also checks lighter loads, and leaves headroom.")
    if best.engine == "sim":
        words.append("Confirm it with --engine jvm or --engine python before you rely on it.")
    return " ".join(words)


def _cost(best: PoolResult) -> str:
    checks = [each for each in best.judgement.checks if not each.window and not each.clause.of]
    costs = [
        _COSTS[clause.key].format(clause.show(check.value), clause.show(clause.limit))
        for check in checks
        if (clause := check.clause).key in _COSTS and check.value > 0
    ]
    latencies = [each for each in checks if each.clause.percentile]
    costs += [f"its {each.clause.key} is {show_ms(each.value)}" for each in latencies[-1:]]
    threads = best.figures.get("peak_threads", math.nan)
    if len(best.cell.setup.pools) == 1 and not math.isnan(threads):
        costs.append(f"it uses up to {format_count(threads, 'thread')}")
    lossless = ["It loses no task."] * (best.figures.get("loss_rate") == 0)
    return " ".join([*lossless, *[f"What it costs: {listed(costs)}."] * bool(costs)])
