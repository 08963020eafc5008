"""What every view of a result says in the same words: names, figures and the headline."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Literal, get_args

from harness.analysis.findings import Code
from harness.analysis.verdict import Verdict, worst
from harness.report.memo import per_result
from harness.report.text import sentence, without_folders
from harness.results.model import Evidence, PoolResult, Row
from harness.results.ranking import best_first
from harness.spec.slo import MIB, Clause, latency_column
from harness.spec.units import (
    format_count,
    format_duration,
    format_number,
    format_share,
    format_size,
)
from harness.wording.account import Account, account_of, finding_text
from harness.wording.phrases import show_ms as show_ms
from harness.wording.requests import http_remarks

VERDICTS: tuple[Verdict, ...] = ("backed", "inconclusive", "refuted", "failed")
MARKS: dict[str, str] = {"backed": "✓", "inconclusive": "?", "refuted": "✗", "failed": "!"}
MARKS |= {"agrees": "✓", "disagrees": "✗"}  # Of a model and a measurement.
NOT_MEASURED = "-"
Table = Literal["kind_rows", "pool_rows", "resource_rows"]
_SETUP = itemgetter("setup", "engine", "load")
_MOST_FAILURES = 3
_ENGINES = {
    "sim": "simulated",
    "python": "measured on Python threads",
    "jvm": "measured on a JVM",
    "http": "measured over HTTP",
    "load": "measured over HTTP",
}


def show_mib(value_mib: float) -> str:
    return format_size(value_mib * MIB)


@dataclass(frozen=True)
class Metric:
    """A column of the results, and how to show it."""

    column: str
    label: str
    show: Callable[[float], str]

    def of(self, row: Row) -> float:
        """NaN if it was not measured."""
        value = row.get(self.column)
        return float(value) if isinstance(value, int | float) else math.nan

    def text(self, row: Row) -> str:
        if math.isnan(value := self.of(row)):
            return NOT_MEASURED
        cut_short = self.column.startswith(("latency", "wait")) and row.get("unfinished")
        return f"≥ {self.show(value)}" if cut_short else self.show(value)

    def interval(self, row: Row) -> tuple[float, float]:
        """NaN for a figure that the SLO does not judge."""
        low, high = (Metric(f"{self.column}_{end}", end, self.show) for end in ("low", "high"))
        return low.of(row), high.of(row)

    def limit(self, evidence: Evidence) -> float | None:
        return next((each.limit for each in overall(evidence) if each.column == self.column), None)


LOSS = Metric("loss_rate", "loss", format_share)
REJECTED = Metric("rejection_rate", "rejected", format_share)
THREADS = Metric("peak_threads", "threads", format_number)
QUEUE = Metric("peak_queue", "queued", format_number)
MEMORY = Metric("peak_memory_mib", "memory", show_mib)
OFFERED = Metric("offered_per_s", "tasks/s", format_number)
THROUGHPUT = Metric("throughput_per_s", "done/s", format_number)
TASKS = Metric("offered", "tasks", format_number)


def latency(percentile: float) -> Metric:
    return Metric(latency_column(percentile), f"p{percentile:g}", show_ms)


def metric_of(clause: Clause) -> Metric:
    return Metric(clause.column, clause.key, clause.show)


def overall(evidence: Evidence) -> list[Clause]:
    """The limits that cover all tasks, as the figures of summary.csv do."""
    return [clause for clause in evidence.manifest.slo if not clause.of]


def judged_latencies(evidence: Evidence) -> list[Metric]:
    """The SLO's percentiles from the lowest, or p99 if it has none."""
    ranks = [each.percentile for each in overall(evidence) if each.percentile]
    return [latency(rank) for rank in ranks or [99]]


@per_result
def several_loads(evidence: Evidence) -> bool:
    return len({pool.cell.load for pool in evidence.pools}) > 1


@per_result
def several_engines(evidence: Evidence) -> bool:
    return len({pool.engine for pool in evidence.pools}) > 1


def confirms(evidence: Evidence, pool: PoolResult) -> bool:
    """Whether the row is a real run among simulated ones."""
    return pool.engine != "sim" and several_engines(evidence)


def show_load(load: float) -> str:
    return f"{format_number(load)}×"


def label_of(evidence: Evidence, pool: PoolResult) -> str:
    """Tells one row of a result from the others."""
    at_load = pool.cell.load != 1 or several_loads(evidence)
    load = f" at {show_load(pool.cell.load)} load" if at_load else ""
    return pool.name + load + (f" on {pool.engine}" if several_engines(evidence) else "")


def of_row(evidence: Evidence, index: int) -> str:
    """For the end of a title."""
    return f": {label_of(evidence, evidence.pools[index])}" * (len(evidence.pools) > 1)


@per_result
def noun(evidence: Evidence) -> str:
    """What a row is: a pool, unless it takes more than a pool to name it."""
    return "setup" if any(row["setup"] != row["pool"] for row in evidence.summary_rows) else "pool"


def rows_of(evidence: Evidence, index: int, table: Table) -> list[Row]:
    """Those of a table that belong to one row of the result."""
    return _by_setup(evidence).get((table, *_SETUP(evidence.summary_rows[index])), [])


@per_result
def _by_setup(evidence: Evidence) -> dict[tuple[object, ...], list[Row]]:
    found: dict[tuple[object, ...], list[Row]] = {}
    for table in get_args(Table):
        for row in getattr(evidence, table):
            found.setdefault((table, *_SETUP(row)), []).append(row)
    return found


@per_result
def is_external(evidence: Evidence) -> bool:
    """Whether the pool is whatever serves a URL, with no threads, queue or memory to show."""
    return all(pool.cell.pool is None for pool in evidence.pools)


@per_result
def verdicts_by_pool(evidence: Evidence) -> dict[str, Verdict]:
    """Each pool's worst verdict over its loads, from the best pool."""
    found: dict[str, list[Verdict]] = {}
    for index in best_first(evidence.pools):
        found.setdefault(evidence.pools[index].name, []).append(evidence.pools[index].verdict)
    verdicts = {name: worst(each) for name, each in found.items()}
    return dict(sorted(verdicts.items(), key=lambda item: VERDICTS.index(item[1])))


def featured(evidence: Evidence) -> Sequence[int]:
    """The rows to explain. If every run failed, the first stands for all."""
    return evidence.verdicts.featured or (0,)


@per_result
def under_test(evidence: Evidence) -> list[int]:
    """The rows of the pool that a sweep sets the others against, if it has one."""
    return list(evidence.verdicts.under_test) if evidence.manifest.kind == "sweep" else []


def explained(evidence: Evidence) -> list[int]:
    """The featured rows, and one for each of the first few reasons why a run failed."""
    failures: dict[str, int] = {}
    for index, pool in enumerate(evidence.pools):
        for finding in pool.judgement.findings:
            if finding.code == Code.FAILED:
                failures.setdefault(finding_text(pool, finding), index)
    return list(dict.fromkeys([*featured(evidence), *list(failures.values())[:_MOST_FAILURES]]))


@per_result
def ranked(evidence: Evidence) -> list[int]:
    """The rows from the pool under test, or a search's choice, then from the best; by load."""
    pools = evidence.pools
    chosen = [pools[at].name for at in (featured if evidence.answer else under_test)(evidence)]
    names = dict.fromkeys([*chosen, *verdicts_by_pool(evidence)])
    place = {name: at for at, name in enumerate(names)}
    return sorted(range(len(pools)), key=lambda at: (place[pools[at].name], pools[at].cell.load))


def basis_of(engine: str) -> str:
    return _ENGINES.get(engine, f"measured on {engine}")


def basis(evidence: Evidence) -> str:
    """Such as `simulated, and measured on a JVM`."""
    engines = sorted({pool.engine for pool in evidence.pools}, key=lambda name: name != "sim")
    return ", and ".join(map(basis_of, engines))


@per_result
def effort(evidence: Evidence) -> str:
    """Such as `simulated, 5 repeats of 15 s`."""
    counts = [pool.repeats for pool in evidence.pools]
    fewest = f"{min(counts)} to " if min(counts) < max(counts) else ""
    length_s = evidence.manifest.duration_s
    length = f" of {format_duration(length_s)}" if length_s else ""
    return f"{basis(evidence)}, {fewest}{format_count(max(counts), 'repeat')}{length}"


def tally(verdicts: Sequence[Verdict]) -> str:
    """Such as `3 backed, 6 refuted`."""
    counts = Counter(verdicts)
    return ", ".join(f"{counts[each]:,} {each}" for each in VERDICTS if counts[each])


def judged_clauses(evidence: Evidence) -> Sequence[Clause]:
    """Without a clause that could not be judged, such as caller_ran from outside a service."""
    judged = next((pool.judgement.checks for pool in evidence.pools if pool.judgement.checks), ())
    return [*dict.fromkeys(check.clause for check in judged)] or evidence.manifest.slo


def slo_text(evidence: Evidence) -> str:
    return ", ".join(map(str, judged_clauses(evidence)))


def account(evidence: Evidence, index: int) -> Account:
    """What a report says of one row."""
    pool = evidence.pools[index]
    told = account_of(evidence.profile, pool)
    # An error may name a folder, which a report must not.
    failed = Code.FAILED in pool.judgement.blocks
    reasons = [sentence(without_folders(text) if failed else text) for text in told.reasons]
    return replace(told, reasons=(*reasons, *http_remarks(pool)))
