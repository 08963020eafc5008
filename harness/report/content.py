"""The one description of a report, from which both report.html and report.md are written."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from harness.report import conclusion, facts, glossary, passages, standouts, tables
from harness.report.blocks import Block, Bullets, Listing, Paragraph, Report, Section, Terms
from harness.report.charts.model import Chart
from harness.report.repetition import repetition
from harness.report.row_pages import row_pages
from harness.report.tables import Sheet
from harness.report.text import sentence, without_folders
from harness.results.measured import overall_times
from harness.results.model import Evidence
from harness.spec.units import format_duration
from harness.wording import workload
from harness.wording.answers import answer_of
from harness.wording.caveats import caveats
from harness.wording.own_code import FIRST_TRACE

MOST_ROWS, MOST_ROWS_IN_BRIEF = 3000, 10
_WHERE = "Where the time goes"


def describe(evidence: Evidence, charts: Sequence[Chart], *, brief: bool = False) -> Report:
    """The `brief` one is for pasting into a document. The other is for exploring."""
    unplaced = {chart.name: chart for chart in charts}

    def placed(*names: str) -> list[Chart]:
        return [unplaced.pop(name) for name in names if name in unplaced]

    sheet = tables.pool_sheet(evidence, MOST_ROWS_IN_BRIEF if brief else MOST_ROWS, intervals=True)
    overview: list[Block] = [
        *placed("capacity"),
        *_if_any(glossary.of_the_claim(evidence, brief=brief)),
    ]
    subject = standouts.subject(evidence)
    sections: dict[str, Iterable[Block]] = {
        "Recommendation": _recommendation(evidence, placed("fixes")),
        "Results": _results(evidence, sheet, brief=brief),
        _WHERE: [
            *placed("service", "time-spent"),
            *tables.part_sheets(evidence, subject)[: 0 if brief else 1],  # The other is drawn.
        ],
        "The long run": [*(() if brief else _long_run(evidence, subject)), *placed("long-run")],
        "Plots": unplaced.values(),  # A view, so it has just what is left.
        "The workload": [*_workload(evidence), *placed("workload")],
        "What this does not prove": [Bullets([*caveats(evidence)])],
        "Repeat it": repetition(evidence.manifest, with_profile=not brief),
    }
    if len(evidence.pools) == 1:  # A lone row's table says less than its pictures do.
        sections = {title: sections[title] for title in ("Recommendation", _WHERE)} | sections
    shown = [] if brief else [row[0].row for row in sheet.rows if row[0].row is not None]
    return Report(
        title=f"poolproof {evidence.manifest.kind}: {evidence.manifest.profile_name}",
        opening=conclusion.opening(evidence),
        overview=overview,
        sections=[Section(title, kept) for title, each in sections.items() if (kept := [*each])],
        rows=row_pages(evidence, shown),
    )


def _if_any(terms: Terms) -> list[Terms]:
    return [terms] if terms.terms else []


def _recommendation(evidence: Evidence, fixes: Sequence[Chart]) -> Iterator[Block]:
    if answer := answer_of(evidence):
        yield Paragraph("", lead=answer.headline)
        yield from passages.of_answer(answer)
        return
    yield Paragraph(conclusion.recommendation(evidence))
    # Advice on the other pools of a sweep would bury that on the two which matter.
    hints, subject = [], standouts.subject(evidence)
    for index in dict.fromkeys([subject, standouts.best(evidence)]):
        account, label = (
            facts.account(evidence, index),
            facts.label_of(evidence, evidence.pools[index]),
        )
        own = [*account.advice, *account.warnings]
        hints += [f"{label}: {hint}" for hint in own] if len(evidence.pools) > 1 else own
    if told := facts.account(evidence, subject).fixes:
        lead = f"Fix for {evidence.pools[subject].name}:" if len(evidence.pools) > 1 else "Fix:"
        yield Paragraph(" ".join(told), lead, worded=True)
    if hints:
        yield Bullets(hints, worded=True)
    yield from fixes
    if leaders := tables.leaders_sheet(evidence):
        yield leaders


def _results(evidence: Evidence, sheet: Sheet, *, brief: bool) -> Iterator[Block]:
    pools = evidence.pools
    if len(pools) == 1 and pools[0].judgement.checks:
        yield tables.clause_sheet(pools[0])
    yield sheet
    yield from _if_any(glossary.of_the_results(evidence))
    yield from (Paragraph(without_folders(note)) for note in evidence.manifest.notes)
    featured = facts.featured(evidence)
    spared = featured[2:] if brief else ()
    for index in (each for each in facts.explained(evidence) if each not in spared):
        lead = f"{facts.label_of(evidence, pools[index])}: {pools[index].verdict}."
        yield Paragraph(" ".join(facts.account(evidence, index).reasons), lead, index, worded=True)
    yield from tables.kind_sheets(evidence, featured[:1] if brief else featured)
    if (times := overall_times(evidence)) and times.first_trace:
        yield Listing(without_folders(times.first_trace), "text", FIRST_TRACE)


def _long_run(evidence: Evidence, subject: int) -> Iterator[Block]:
    """Of the row that decides or, if that needed none, of the best."""
    rows = (evidence.pools[index] for index in (subject, standouts.best(evidence)))
    if pool := next((each for each in rows if each.long_run and each.long_run.checks), None):
        assert pool.long_run
        more_s = pool.long_run.continued_s
        yield Paragraph(
            "A pool is backed only if it lasts. So the simulator played the profile twice"
            + (f", and then its last load for {format_duration(more_s)} more." if more_s else ".")
        )
        title = facts.label_of(evidence, pool) * (len(evidence.pools) > 1)
        yield replace(tables.clause_sheet(pool, pool.long_run.checks), title=title)


def _workload(evidence: Evidence) -> Iterator[Block]:
    profile = evidence.profile
    if profile.description.strip():
        yield Paragraph(sentence(profile.description.strip()))
    told = workload.describe(profile, external=facts.is_external(evidence))
    yield Bullets([*map(without_folders, told)])
