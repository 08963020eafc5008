"""The one description of a report, from which both report.html and report.md are written."""

from collections.abc import Iterable, Iterator, Sequence

from harness.report import conclusion, facts, glossary, standouts, tables, workload
from harness.report.blocks import Block, Bullets, Listing, Paragraph, Report, Section, Terms
from harness.report.charts.model import Chart
from harness.report.repetition import repetition
from harness.report.row_pages import row_pages
from harness.report.tables import Sheet
from harness.report.text import sentence, without_folders
from harness.results.model import Evidence

MOST_ROWS, MOST_ROWS_IN_BRIEF = 3000, 10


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
    pictured = placed("workload")
    sections: dict[str, Iterable[Block]] = {
        "Recommendation": _recommendation(evidence),
        "Results": _results(evidence, sheet),
        "Plots": unplaced.values(),
        "The workload": [*_workload(evidence), *pictured],
        "What this does not prove": [Bullets([*conclusion.caveats(evidence)])],
        "Repeat it": repetition(evidence.manifest, with_profile=not brief),
    }
    shown = [] if brief else [row[0].row for row in sheet.rows if row[0].row is not None]
    return Report(
        title=f"poolproof {evidence.manifest.kind}: {evidence.manifest.profile_name}",
        opening=conclusion.opening(evidence),
        overview=overview,
        sections=[Section(title, kept) for title, each in sections.items() if (kept := [*each])],
        rows=[*row_pages(evidence, shown)],
    )


def _if_any(terms: Terms) -> list[Terms]:
    return [terms] if terms.terms else []


def _recommendation(evidence: Evidence) -> Iterator[Block]:
    if answer := evidence.answer:
        yield Paragraph("", lead=answer.headline)
        yield from map(Paragraph, answer.paragraphs)
        yield from map(tables.sheet_of, answer.tables)
        yield from (Listing(each.code, each.language, each.title) for each in answer.snippets)
        return
    yield Paragraph(conclusion.recommendation(evidence))
    # Advice on the other pools of a sweep would bury that on the two which matter.
    hints = [
        f"{facts.label_of(evidence, evidence.pools[index])}: " * (len(evidence.pools) > 1) + hint
        for index in (conclusion.subject(evidence)[1], standouts.best(evidence))
        for account in [facts.account(evidence, index)]
        for hint in (*account.advice, *account.warnings)
    ]
    if hints:
        yield Bullets([*dict.fromkeys(hints)])
    if leaders := tables.leaders_sheet(evidence):
        yield leaders


def _results(evidence: Evidence, sheet: Sheet) -> Iterator[Block]:
    pools = evidence.pools
    if len(pools) == 1 and pools[0].judgement.checks:
        yield tables.clause_sheet(pools[0])
    yield sheet
    yield from _if_any(glossary.of_the_results(evidence))
    yield from (Paragraph(without_folders(note)) for note in evidence.manifest.notes)
    for index in facts.explained(evidence):
        lead = f"{facts.label_of(evidence, pools[index])}: {pools[index].verdict}."
        yield Paragraph(" ".join(facts.account(evidence, index).reasons), lead, index)
    yield from tables.kind_sheets(evidence)


def _workload(evidence: Evidence) -> Iterator[Block]:
    profile = facts.profile_of(evidence)
    if profile.description.strip():
        yield Paragraph(sentence(profile.description.strip()))
    yield Bullets(workload.describe(profile, external=facts.is_external(evidence)))
