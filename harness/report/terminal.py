"""Prints results to standard output."""

from collections.abc import Sequence

from harness.analysis.verdict import worst
from harness.report import conclusion, facts, passages, standouts, tables
from harness.report.blocks import Listing, Paragraph
from harness.report.console import STYLES, Screen
from harness.report.tables import Column, Entry, Sheet
from harness.results.answers import ToldAnswer
from harness.results.measured import MEASURED, overall_times
from harness.results.model import Evidence, PoolResult
from harness.wording.account import account_of
from harness.wording.answers import answer_of
from harness.wording.own_code import FIRST_TRACE, limit_text
from harness.wording.remarks import qualifiers
from harness.wording.requests import http_remarks

MOST_ROWS = 30


def print_result(evidence: Evidence) -> None:
    screen = Screen()
    if answer := answer_of(evidence):
        _print_answer(screen, evidence, answer)
    elif len(evidence.pools) == 1:
        _print_one(screen, evidence, evidence.pools[0])
    else:
        _print_many(screen, evidence)
    parts = tables.part_sheets(evidence, standouts.subject(evidence))
    kinds = list(tables.kind_sheets(evidence))[: 1 if evidence.answer else None]
    screen.show([*parts, *kinds])
    _print_own_code(screen, evidence)
    if evidence.folder:
        screen.blank()
        screen.verbatim(f"Report: {evidence.folder / 'report.html'}")
        screen.say(("Beside it: report.md, plots, summary.csv and runs.csv.", "dim"))


def _print_own_code(screen: Screen, evidence: Evidence) -> None:
    if (times := overall_times(evidence)) is None:
        return
    told = (evidence.pools[index].task_times for index in facts.explained(evidence))
    if times.limit and len(evidence.pools) > 1 and not any(each and each.limit for each in told):
        screen.show([Paragraph(limit_text(times.limit, times.cores))])
    if times.first_trace:
        screen.show([Listing(times.first_trace, title=FIRST_TRACE)])
    if evidence.folder:
        screen.blank()
        screen.verbatim(
            f"The measured times, as a profile for `size`: {evidence.folder / MEASURED}"
        )


def print_results(results: Sequence[Evidence]) -> None:
    """Each decision, and then the worst verdict of them all."""
    screen = Screen()
    for evidence in results:
        print_result(evidence)
        if len(results) == 1:
            return
        screen.blank()
    rows = [
        [
            Entry(each.manifest.profile_name),
            Entry(each.pools[0].name if len(each.pools) == 1 else f"{len(each.pools)} rows"),
            tables.verdict_entry(each.verdict),
        ]
        for each in results
    ]
    screen.table(Sheet([Column("decision"), Column("pool"), Column("verdict")], rows))
    screen.blank()
    verdicts = [each.verdict for each in results]
    screen.say("Worst verdict:", _styled(worst(verdicts)), f"({facts.tally(verdicts)})")


def _print_one(screen: Screen, evidence: Evidence, pool: PoolResult) -> None:
    name = (facts.label_of(evidence, pool), "bold")
    subject = f"on {evidence.manifest.profile_name} ({facts.effort(evidence)})"
    screen.say(
        name, *(["is"] if pool.verdict != "failed" else []), *_verdict(evidence, pool, subject)
    )
    if pool.judgement.checks:
        screen.show([tables.clause_sheet(pool), Paragraph(_other_figures(evidence))])
    screen.blank()
    _explain(screen, evidence, 0, indent=0)


def _other_figures(evidence: Evidence) -> str:
    """The figures of a lone pool that no clause shows."""
    sheet, told = tables.pool_sheet(evidence), {each.key for each in evidence.manifest.slo}
    words = {"threads": "peak threads", "queued": "peak queue", "memory": "peak memory"}
    if len(evidence.pools[0].cell.setup.pools) > 1:  # These are sums; each pool has its own row.
        told |= {"threads", "queued"}
    words[facts.OFFERED.label] = "tasks/s offered"
    figures = [
        f"{words.get(column.label, column.label)} {entry.text.replace('≈', 'estimated at')}"
        for column, entry in zip(sheet.columns, sheet.rows[0], strict=True)
        if column.numeric and column.label not in {*told, "load"} and entry.text != "-"
    ]
    return f"Also: {', '.join(figures)}."


def _print_many(screen: Screen, evidence: Evidence) -> None:
    counts = facts.tally([pool.verdict for pool in evidence.pools])
    screen.say(
        (f"{evidence.manifest.profile_name}: {counts}", "bold"), f"({facts.effort(evidence)})"
    )
    screen.say(f"SLO: {facts.slo_text(evidence)}")
    screen.blank()
    screen.table(tables.pool_sheet(evidence, MOST_ROWS))
    for index in facts.explained(evidence):
        pool = evidence.pools[index]
        screen.blank()
        screen.say((f"{facts.label_of(evidence, pool)}:", "bold"), *_verdict(evidence, pool))
        _explain(screen, evidence, index, indent=2)
    screen.blank()
    screen.say((conclusion.recommendation(evidence), "bold"))


def _print_answer(screen: Screen, evidence: Evidence, answer: ToldAnswer) -> None:
    screen.say((answer.headline, STYLES[answer.mark]))
    screen.say(f"SLO: {facts.slo_text(evidence)} ({facts.effort(evidence)})")
    screen.show(passages.of_answer(answer))


def _explain(screen: Screen, evidence: Evidence, index: int, indent: int) -> None:
    told = account_of(evidence.profile, evidence.pools[index])
    screen.say(*told.reasons, indent=indent)
    for remark in http_remarks(evidence.pools[index]):
        screen.say(remark, indent=indent)
    for paragraph in passages.next_steps(told):
        screen.paragraph(paragraph, indent)


def _verdict(evidence: Evidence, pool: PoolResult, after: str = "") -> list[str | tuple[str, str]]:
    """With what it leaves unjudged, or has had to assume."""
    said = "; ".join(qualifiers(evidence.profile, pool))
    return [
        _styled(pool.verdict),
        "; ".join(filter(None, [after, said if after else said and f"({said})"])),
    ]


def _styled(verdict: str) -> tuple[str, str]:
    return verdict, STYLES[verdict]
