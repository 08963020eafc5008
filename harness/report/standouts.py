"""The rows that stand out: the one that decides, and the best by each measure."""

import math

from harness.analysis.verdict import worst
from harness.report import facts
from harness.report.memo import per_result
from harness.results.model import Evidence
from harness.results.ranking import strain


@per_result
def _rows_by_name(evidence: Evidence) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for index, pool in enumerate(evidence.pools):
        rows.setdefault(pool.name, []).append(index)
    return rows


def deciding(evidence: Evidence, name: str | None) -> int:
    """Of one pool's rows, or of all, the one that fared worst."""
    pools = evidence.pools
    rows = range(len(pools)) if name is None else _rows_by_name(evidence)[name]
    verdict = worst(pools[at].verdict for at in rows)
    return max(
        (at for at in rows if pools[at].verdict == verdict), key=lambda at: strain(pools[at])
    )


def best(evidence: Evidence) -> int:
    """The best pool, at the load where it fared worst."""
    return deciding(evidence, next(iter(facts.verdicts_by_pool(evidence))))


@per_result
def subject(evidence: Evidence) -> int:
    """The row that decides a report's claim."""
    if evidence.answer:
        return facts.featured(evidence)[0]
    if tested := facts.under_test(evidence):
        return deciding(evidence, evidence.pools[tested[0]].name)
    return best(evidence) if evidence.manifest.kind == "sweep" else deciding(evidence, None)


@per_result
def roles(evidence: Evidence) -> dict[int, str]:
    """Why each of a few rows is worth a look, among several pools."""
    pools, found = evidence.pools, list[tuple[int, str]]()
    if len(facts.verdicts_by_pool(evidence)) < 2:
        return {}
    if evidence.answer:
        return {facts.featured(evidence)[0]: "recommended"} if evidence.verdict == "backed" else {}
    if tested := facts.under_test(evidence):
        found.append((deciding(evidence, pools[tested[0]].name), "under test"))
    if backed := _backed(evidence):
        found.append((backed[0], "recommended"))
        roomiest = min(backed, key=lambda at: strain(pools[at]))
        found += [(roomiest, "most room")] * (roomiest != backed[0])
    elif pools[nearest := best(evidence)].verdict != "failed":
        found.append((nearest, "nearest to passing"))
    return {at: ", ".join(role for row, role in found if row == at) for at, _ in found}


def tags(evidence: Evidence) -> dict[int, str]:
    """The roles, with every load of the pool under test."""
    several = len(facts.verdicts_by_pool(evidence)) > 1
    return dict.fromkeys(facts.under_test(evidence) * several, "under test") | roles(evidence)


def leaders(evidence: Evidence) -> dict[int, list[str]]:
    """The backed rows that are best by some measure, and by which."""
    if not (backed := _backed(evidence)):
        return {}
    latency, rows = facts.judged_latencies(evidence)[-1], evidence.summary_rows
    found = {backed[0]: ["lowest limits"]}
    measures = {"least loss": facts.LOSS, f"lowest {latency.label}": latency}
    if facts.noun(evidence) == "pool":
        measures["fewest threads used"] = facts.THREADS
    for measure, metric in measures.items():
        if known := [at for at in backed if not math.isnan(metric.of(rows[at]))]:
            leader = min(known, key=lambda at: (metric.of(rows[at]), strain(evidence.pools[at])))
            # A pool already listed keeps the place unless it is clearly behind.
            low, high = metric.interval(rows[leader])
            reach = high if metric is latency and low < high < math.inf else metric.of(rows[leader])
            leader = next((at for at in found if metric.of(rows[at]) <= reach), leader)
            found.setdefault(leader, []).append(measure)
    return found


@per_result
def _backed(evidence: Evidence) -> list[int]:
    """For each pool that is backed at every load, its hardest row. The best is first."""
    verdicts = facts.verdicts_by_pool(evidence)
    return [deciding(evidence, name) for name, verdict in verdicts.items() if verdict == "backed"]
