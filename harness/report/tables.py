"""The tables of a result, described once for the terminal, HTML and Markdown."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness.analysis.checks import Check
from harness.report import facts, parts, standouts
from harness.report.facts import Metric
from harness.results.answers import Table
from harness.results.model import Evidence, PoolResult, Row
from harness.spec.pool import show_bound
from harness.spec.setup import Setup
from harness.spec.slo import Clause
from harness.wording import checks

STATUS_VERDICTS = {"met": "backed", "missed": "refuted", "open": "inconclusive"}
_MOST_PARTIAL = 3


@dataclass(frozen=True)
class Column:
    label: str
    numeric: bool = False
    optional: bool = False  # A narrow terminal may leave it out.
    source: str = ""  # Its column in summary.csv, whose ending gives its unit.


@dataclass(frozen=True)
class Entry:
    text: str
    interval: str = ""
    order: float | None = None  # What it sorts by, if not its text.
    tone: str = ""  # The verdict whose colour and mark it takes.
    tag: str = ""  # Such as "under test".
    row: int | None = None  # The row of the result that it opens in the page.


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[Column]
    rows: Sequence[Sequence[Entry]]
    title: str = ""
    notes: Sequence[str] = ()
    # For each row of a table that can be sorted and filtered, the settings that no column shows.
    settings: Sequence[Mapping[str, float | str]] = ()


def sheet_of(table: Table) -> Sheet:
    rows = [[Entry(text) for text in row] for row in table.rows]
    return Sheet([Column(label) for label in table.header], rows, table.title)


def verdict_entry(verdict: str) -> Entry:
    return Entry(verdict, order=list(facts.MARKS).index(verdict), tone=verdict)


def measured(pool: PoolResult, check: Check) -> str:
    """A clause's figure and interval, and what kind of figure it is."""
    if math.isnan(check.value):
        return checks.measured(check)
    if pool.lower_bounds and check.clause.kind == "percentile":
        return f"≥ {checks.measured(check)}"
    estimated = pool.engine == "sim" and check.clause.key == "memory"
    return f"an estimated {checks.measured(check)}" if estimated else checks.measured(check)


def clause_name(check: Check) -> str:
    return checks.check_name(check)


def clause_sheet(pool: PoolResult, chosen: Sequence[Check] = ()) -> Sheet:
    rows = [
        [
            Entry(clause_name(check)),
            Entry(check.status, tone=STATUS_VERDICTS[check.status]),
            Entry(measured(pool, check)),
        ]
        for check in chosen or pool.judgement.checks
    ]
    return Sheet([Column("SLO"), Column("result"), Column("figure")], rows)


def pool_sheet(evidence: Evidence, most: int | None = None, *, intervals: bool = False) -> Sheet:
    """A row for each pool and load. Past `most`, the best and the featured ones."""
    shown = _chosen(evidence, most)
    rows = evidence.summary_rows
    judged = _judged_metrics(evidence)
    others = [facts.latency(50), facts.THREADS, facts.QUEUE, facts.MEMORY]
    if any(facts.REJECTED.text(row) != facts.LOSS.text(row) for row in rows):
        others.append(facts.REJECTED)
    known = {metric.column for metric in judged}
    others = [each for each in _measured(others, rows) if each.column not in known]
    identity, partial = _identity_columns(evidence), _partial_clauses(evidence)
    columns = [
        *identity,
        Column("verdict"),
        *(Column(metric.label, numeric=True, source=metric.column) for metric in judged),
        *(Column(each.name, numeric=True, source=each.column) for each in partial),
        *(Column(each.label, numeric=True, optional=True, source=each.column) for each in others),
    ]
    tags = standouts.tags(evidence)
    body = [
        [
            Entry(evidence.pools[index].name, tag=tags.get(index, ""), row=index),
            *_identity(rows[index], identity[1:]),
            verdict_entry(evidence.pools[index].verdict),
            *(_figure(metric, rows[index]) for metric in judged),
            *(_checked(evidence.pools[index], clause) for clause in partial),
            *(_figure(metric, rows[index]) for metric in others),
        ]
        for index in shown
    ]
    notes = _notes([rows[index] for index in shown])
    if intervals and any(entry.interval for row in body for entry in row):
        notes.insert(0, "Figures are means over the repeats, with 95% intervals where judged.")
    if len(shown) < len(rows):
        notes.insert(0, f"Showing {len(shown)} of {len(rows):,} rows. summary.csv has them all.")
    settings = [_settings(evidence.pools[index].cell.setup) for index in shown]
    if len(evidence.profile.pools) > 1 and (setup := evidence.pools[0].cell.setup).pools:
        notes.append(f"Threads and queued are those of {setup.pools[setup.varied][0]}.")
    return Sheet(columns, body, notes=notes, settings=settings if len(body) > 1 else ())


def leaders_sheet(evidence: Evidence) -> Sheet | None:
    """The best backed pool by each measure, unless one pool is best by all."""
    if len(leaders := standouts.leaders(evidence)) < 2:
        return None
    metrics = [*_judged_metrics(evidence), facts.THREADS]
    columns = [
        Column(facts.noun(evidence)),
        Column("best by"),
        *(Column(m.label, numeric=True) for m in metrics),
    ]
    body = [
        [
            Entry(facts.label_of(evidence, evidence.pools[index]), row=index),
            Entry(", ".join(measures)),
            *(Entry(metric.text(evidence.summary_rows[index])) for metric in metrics),
        ]
        for index, measures in leaders.items()
    ]
    return Sheet(columns, body, "Which is best depends on the measure")


def kind_sheets(evidence: Evidence, indexes: Sequence[int] | None = None) -> list[Sheet]:
    """For a mix: a table of the kinds of task, for each of these rows, or of the featured ones."""
    metrics = [facts.TASKS, facts.latency(50), *facts.judged_latencies(evidence)]
    metrics = [*dict.fromkeys([*metrics, facts.latency(99)]), facts.LOSS]
    columns = [Column("kind"), *(Column(metric.label, numeric=True) for metric in metrics)]
    sheets = []
    for index in facts.featured(evidence) if indexes is None else indexes:
        body = [
            [Entry(str(row["kind"])), *(_figure(metric, row) for metric in metrics)]
            for row in facts.rows_of(evidence, index, "kind_rows")
        ]
        title = f"By kind of task{facts.of_row(evidence, index)}"
        sheets += [Sheet(columns, body, title)] if body else []
    return sheets


def part_sheets(evidence: Evidence, index: int) -> list[Sheet]:
    """For a service: its pools and resources, and where a slow task's time went."""
    pool = evidence.pools[index]
    if not parts.is_service(pool):
        return []
    of = facts.of_row(evidence, index)
    metrics = (parts.BUSY, parts.WAIT, parts.LONGEST_WAIT, parts.REFUSED)
    columns = [Column(each.label, True, each is parts.LONGEST_WAIT) for each in metrics]
    body = [
        [
            Entry(part.name + f" ({part.role})" * bool(part.role)),
            Entry(part.size),
            *(Entry(metric.text(part.figures)) for metric in metrics),
        ]
        for part in parts.service_parts(evidence, index)
    ]
    sheets = [Sheet([Column("part"), Column("size"), *columns], body, f"Pools and resources{of}")]
    if spells := parts.spells(pool):
        body = [
            [Entry(each.name), Entry(facts.show_ms(each.spent_ms)), Entry(f"{each.share:.0%}")]
            for each in spells
        ]
        columns = [Column("part"), Column("time", numeric=True), Column("share", numeric=True)]
        sheets.append(Sheet(columns, body, f"The time of {parts.slow_task(pool)}{of}"))
    return [sheet for sheet in sheets if sheet.rows]


def _settings(setup: Setup) -> dict[str, float | str]:
    settings: dict[str, float | str] = {**dict(setup.resources), "replicas": setup.replicas}
    if pool := setup.pool:
        sizes = {"core": pool.core, "max": pool.max, "queue": pool.queue}
        settings |= {key: show_bound(size) for key, size in sizes.items()}
        settings["policy"] = pool.policy
    return settings


def _chosen(evidence: Evidence, most: int | None) -> list[int]:
    order = facts.ranked(evidence)
    if most is None or len(order) <= most:
        return order
    wanted = order
    if len({pool.name for pool in evidence.pools}) == 1:  # Loads: keep the whole range in view.
        wanted = order[:: math.ceil(len(order) / (most - len(facts.featured(evidence))))]
    notable = [*facts.featured(evidence), *standouts.roles(evidence)]
    kept = set(list(dict.fromkeys([*notable, *wanted]))[:most])
    return [index for index in order if index in kept]


def _judged_metrics(evidence: Evidence) -> list[Metric]:
    """Latency beside loss, then the other clauses. A limit of 0 that all keep is left out."""
    rest = [
        metric
        for clause in facts.overall(evidence)
        if clause.kind != "percentile" and clause.key != "loss"
        for metric in [facts.metric_of(clause)]
        if clause.limit or any(metric.of(row) > 0 for row in evidence.summary_rows)
    ]
    return [*facts.judged_latencies(evidence), facts.LOSS, *rest]


def _partial_clauses(evidence: Evidence) -> list[Clause]:
    """A few of the limits on some kinds of task only, from the tightest. Rows have them all."""
    strains: dict[Clause, float] = {}
    for pool in evidence.pools if len(evidence.pools) > 1 else ():
        for check in (each for each in pool.judgement.checks if each.clause.of and each.value):
            strains[check.clause] = max(strains.get(check.clause, 0), check.strain)
    return sorted(strains, key=strains.__getitem__, reverse=True)[:_MOST_PARTIAL]


def _checked(pool: PoolResult, clause: Clause) -> Entry:
    own = (each for each in pool.judgement.checks if each.clause == clause and not each.window)
    if (check := next(own, None)) is None:
        return Entry(facts.NOT_MEASURED)
    figures = {"": check.value, "_low": check.low, "_high": check.high}
    row: Row = {clause.column + end: figure for end, figure in figures.items()}
    return _figure(facts.metric_of(clause), row | {"unfinished": pool.lower_bounds})


def _measured(metrics: Sequence[Metric], rows: Sequence[Row]) -> list[Metric]:
    return [each for each in metrics if not all(math.isnan(each.of(row)) for row in rows)]


def _identity_columns(evidence: Evidence) -> list[Column]:
    columns = [Column(facts.noun(evidence))]
    if any(pool.cell.load != 1 for pool in evidence.pools):
        columns += [Column("load", numeric=True), Column(facts.OFFERED.label, numeric=True)]
    return columns + [Column("engine")] * facts.several_engines(evidence)


def _identity(row: Row, columns: Sequence[Column]) -> list[Entry]:
    entries = {
        "load": _figure(Metric("load", "load", facts.show_load), row),
        facts.OFFERED.label: _figure(facts.OFFERED, row),
        "engine": Entry(str(row["engine"])),
    }
    return [entries[column.label] for column in columns]


def _figure(metric: Metric, row: Row) -> Entry:
    if math.isnan(value := metric.of(row)):
        return Entry(facts.NOT_MEASURED)
    low, high = metric.interval(row)
    interval = ""
    if math.isinf(high):
        interval = f"{metric.show(low)} or more"
    elif low < high:
        unit = metric.show(high).lstrip("0123456789.,")
        interval = f"{metric.show(low).removesuffix(unit)} to {metric.show(high)}"
    estimated = metric.column == facts.MEMORY.column and row.get("memory_basis") == "estimate"
    return Entry("≈ " * estimated + metric.text(row), interval, value)


def _notes(rows: Sequence[Row]) -> list[str]:
    notes = ["Threads, queued and memory are peaks."] * bool(_measured([facts.THREADS], rows))
    if any(row.get("memory_basis") == "estimate" for row in rows):
        notes.append("≈ marks an estimate by the simulator.")
    if any(row.get("unfinished") for row in rows):
        notes.append("≥ marks a lower bound: tasks were left unfinished.")
    return notes
