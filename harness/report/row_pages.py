"""What the page shows of one row, when it is clicked."""

from collections.abc import Iterator, Sequence

from harness.report import facts, passages, tables
from harness.report.blocks import Block, Paragraph, RowPage
from harness.report.plots import fixes, service, time_spent
from harness.report.plots.timeline import Timelines
from harness.results.model import Evidence
from harness.wording.phrases import capitalised

_MOST_ROWS_IN_FULL = 300  # With more, a timeline follows one pool, to keep the page small.


def row_pages(evidence: Evidence, rows: Sequence[int]) -> Iterator[RowPage]:
    most_pools = 4 if len(rows) <= _MOST_ROWS_IN_FULL else 1
    timelines = [Timelines(evidence, long=long, most_pools=most_pools) for long in (False, True)]
    for index in rows:
        pool = evidence.pools[index]
        blocks = [*filter(None, _blocks(evidence, index, timelines))]
        yield RowPage(index, facts.label_of(evidence, pool), pool.verdict, blocks)


def _blocks(
    evidence: Evidence, index: int, timelines: Sequence[Timelines]
) -> Iterator[Block | None]:
    pool, account = evidence.pools[index], facts.account(evidence, index)
    qualifiers = [f"{capitalised(each)}." for each in account.qualifiers]
    yield Paragraph(" ".join([*account.reasons, *qualifiers]), worded=True)
    yield from passages.next_steps(account)
    if pool.judgement.checks:
        yield tables.clause_sheet(pool)
    yield from tables.kind_sheets(evidence, [index])
    yield from (plot.chart_of(evidence, index) for plot in (fixes, service, time_spent))
    yield from (each.of([index]) for each in timelines)
    if pool.judgement.checks and not pool.series:
        yield Paragraph("This result holds no timeline for this row. Check it alone to get one.")
