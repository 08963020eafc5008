"""Shows a model beside a real system: in the terminal, and as a page with a plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.analysis.agreement import Agreement, Case, Figure, worst
from harness.report.blocks import Bullets, Opening, Paragraph, Report, Section
from harness.report.charts.model import Chart
from harness.report.console import STYLES, Screen
from harness.report.plots.agreement import NAME, Pair, agreement_chart
from harness.report.publish import file_names, write_report
from harness.report.tables import Column, Entry, Sheet
from harness.spec.units import format_count, format_share
from harness.wording.agreement import CLAIMS, error_of, label_of, sentences_of, show

FILES = file_names([NAME])
_COLUMNS = [
    Column("figure"),
    *(Column(label, numeric=True) for label in ("model", "real", "model's error")),
    Column("verdict"),
]


@dataclass(frozen=True)
class Agreements:
    """All that the output of `validate` is drawn from."""

    profile: str
    observed: str
    within: float
    cases: tuple[Case, ...]
    notes: tuple[str, ...]
    folder: Path | None = None

    @property
    def verdict(self) -> Agreement:
        return worst(case.verdict for case in self.cases)

    @property
    def decisive(self) -> Case:
        return next(case for case in self.cases if case.verdict == self.verdict)

    @property
    def claim(self) -> str:
        return f"{CLAIMS[self.verdict]} {self.observed}"

    @property
    def grounds(self) -> str:
        tasks = format_count(sum(case.tasks for case in self.cases), "real task")
        return f"({self.profile}, within {format_share(self.within)}, over {tasks})."


def print_validation(found: Agreements) -> None:
    screen = Screen()
    screen.say((found.claim, STYLES[found.verdict]), found.grounds)
    for case in found.cases:
        screen.blank()
        screen.table(_sheet(case))
        if sentences := list(sentences_of(case)):
            screen.blank()
            screen.say(*sentences)
    for note in found.notes:
        screen.say(("Note:", "bold"), note)
    if found.folder:
        screen.blank()
        screen.verbatim(f"Report: {found.folder / 'report.html'}")


def publish_validation(found: Agreements, folder: Path) -> None:
    chart = _chart(found, found.decisive.figures)
    opening = Opening(
        found.verdict, found.claim, found.grounds, " ".join(sentences_of(found.decisive))
    )
    figures = [
        block
        for case in found.cases
        for block in (_sheet(case), Paragraph(" ".join(sentences_of(case))))
        if isinstance(block, Sheet) or (block.text and case is not found.decisive)
    ]
    sections = [
        Section("Figures", figures),
        *[Section("Notes", [Bullets(found.notes)])] * bool(found.notes),
    ]
    report = Report(f"poolproof validate: {found.profile}", opening, sections, [chart])
    write_report([chart], report, report, folder)


def _sheet(case: Case) -> Sheet:
    rows = [
        [
            Entry(label_of(each.measured)),
            *(Entry(show(each.measured.quantity, v)) for v in (each.model, each.measured.value)),
            Entry(error_of(each)),
            Entry(each.verdict, tone=each.verdict),
        ]
        for each in case.figures
    ]
    return Sheet(_COLUMNS, rows, case.name)


def _chart(found: Agreements, figures: Sequence[Figure]) -> Chart:
    pairs = [
        Pair(
            label_of(each.measured),
            each.model,
            each.measured.value,
            partial(show, each.measured.quantity),
            each.verdict,
            (max(each.model - each.chance, 0), each.model + each.chance) if each.chance else None,
        )
        for each in figures
    ]
    return agreement_chart(pairs, found.within, f"{found.profile}, {found.decisive.name}")
