"""The terms that a newcomer meets in a report. Only those that this one uses are explained."""

import re
from collections.abc import Iterator

from harness.report import facts
from harness.report.blocks import Term, Terms
from harness.results.model import Evidence
from harness.spec.pool import PoolSpec, show_bound
from harness.spec.units import format_count

_EASY = re.compile(r"SLO|p[\d.]+|loss|memory|throughput|backed|refuted|failed")
_VERDICTS = {
    "backed": "means that every limit held, with 95% confidence.",
    "inconclusive": "means that the runs neither back nor refute it.",
    "refuted": "means that a limit was missed, by more than chance explains.",
    "failed": "means that a run broke, so there is no verdict.",
}
_CLAUSES = {
    "max": "in the SLO is the time that the slowest task took.",
    "loss": "is the share of tasks that never completed: rejected, failed or timed out.",
    "caller_ran": "is the share of tasks that a full pool made their submitter run.",
    "caller_blocked": "is the longest that a submitter was held up by running a task.",
    "memory": "is how much the process grew.",
    "throughput": "is how many tasks completed each second.",
}
_POLICIES = {
    "caller-runs": "makes the submitter run a task that the full pool cannot take.",
    "discard": "silently drops a task that the full pool cannot take.",
    "discard-oldest": "drops the oldest queued task to make room for a new one.",
}


def of_the_claim(evidence: Evidence, *, brief: bool) -> Terms:
    """In `brief`, only the terms that are hard to guess."""
    terms = _claim_terms(evidence)
    return Terms([term for term in terms if not (brief and _EASY.fullmatch(term.word))])


def of_the_results(evidence: Evidence) -> Terms:
    return Terms([*_result_terms(evidence)])


def _claim_terms(evidence: Evidence) -> Iterator[Term]:
    rows = (*facts.featured(evidence), *facts.ranked(evidence))
    pools = (pool for at in rows for pool in evidence.pools[at].cell.setup.specs)
    if sized := next((pool for pool in pools if pool.preset is None), None):
        yield Term(sized.label.partition(":")[0], f"is core/max/queue: {_sizes(sized)}.")
    yield Term("SLO", "is the service level objective: the limits to keep.")
    if ranks := [each.percentile for each in evidence.manifest.slo if 0 < each.percentile < 100]:
        yield Term(
            f"p{ranks[-1]:g}", f"is the time within which {ranks[-1]:g}% of tasks completed."
        )
    keys = {clause.key for clause in facts.judged_clauses(evidence)}
    yield from (Term(key, meaning) for key, meaning in _CLAUSES.items() if key in keys)
    seen = {evidence.verdict, *(pool.verdict for pool in evidence.pools)}
    yield from (Term(word, meaning) for word, meaning in _VERDICTS.items() if word in seen)


def _sizes(pool: PoolSpec) -> str:
    core, most = format_count(pool.core, "thread"), show_bound(pool.max)
    if pool.growth == "threads-first":
        return f"it keeps {core} and grows to {most}, and then tasks queue"
    if pool.queue is None:
        return f"{core}, and a queue with no limit, so it never grows"
    queue = f"a queue of {format_count(pool.queue, 'task')}" if pool.queue else "no queue"
    if pool.core == pool.max:
        return f"{core}, and {queue}"
    when = f"only when {queue} is full" if pool.queue else "as needed, with no queue"
    return f"{core}, growing {'without limit' if pool.max is None else f'to {most}'} {when}"


def _result_terms(evidence: Evidence) -> Iterator[Term]:
    policies = {pool.policy for each in evidence.pools for pool in each.cell.setup.specs}
    yield from (
        Term(f":{name}", meaning) for name, meaning in _POLICIES.items() if name in policies
    )
    if any(facts.REJECTED.text(row) != facts.LOSS.text(row) for row in evidence.summary_rows):
        yield Term("rejected", "is the share of submissions that found the pool full, lost or not.")
    if any(pool.cell.load != 1 for pool in evidence.pools):
        yield Term("load", "is the traffic, as a multiple of the workload's own.")
