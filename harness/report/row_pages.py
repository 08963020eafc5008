"""What the page shows of one row, when it is clicked."""

from collections.abc import Iterable, Iterator

from harness.report import facts, tables
from harness.report.blocks import Block, Paragraph, RowPage
from harness.report.plots.timeline import Timelines
from harness.results.model import Evidence


def row_pages(evidence: Evidence, rows: Iterable[int]) -> Iterator[RowPage]:
    timelines = Timelines(evidence)
    for index in rows:
        pool = evidence.pools[index]
        blocks = [*_blocks(evidence, index, timelines)]
        yield RowPage(index, facts.label_of(evidence, pool), pool.verdict, blocks)


def _blocks(evidence: Evidence, index: int, timelines: Timelines) -> Iterator[Block]:
    pool, account = evidence.pools[index], facts.account(evidence, index)
    yield Paragraph(" ".join(account.reasons))
    yield from (Paragraph(text, "Advice:") for text in account.advice)
    yield from (Paragraph(text, "Warning:") for text in account.warnings)
    if pool.judgement.checks:
        yield tables.clause_sheet(pool)
    yield from tables.kind_sheets(evidence, [index])
    if timeline := timelines.of([index]):
        yield timeline
    elif pool.judgement.checks:
        yield Paragraph("This result holds no timeline for this row. Check it alone to get one.")
