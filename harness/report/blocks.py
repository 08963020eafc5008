"""What a report is made of. Each block can be written as HTML and as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from harness.analysis.verdict import Verdict
from harness.report.charts.model import Chart
from harness.report.tables import Sheet


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""  # In bold, before the text.
    row: int | None = None  # The row of the result that its lead opens in the page.
    worded: bool = False  # It comes from `harness.wording`, which puts `names` in backticks.


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    worded: bool = False


@dataclass(frozen=True)
class Term:
    word: str
    meaning: str  # Goes on from the word, to make a sentence.


@dataclass(frozen=True)
class Terms:
    terms: Sequence[Term]


@dataclass(frozen=True)
class Listing:
    """Text to copy."""

    code: str
    language: str = ""
    title: str = ""
    file_name: str = ""  # If set, the page also offers to save it.


Block = Paragraph | Bullets | Terms | Sheet | Chart | Listing


@dataclass(frozen=True)
class Opening:
    verdict: Verdict | Literal["agrees", "disagrees"]
    claim: str
    grounds: str  # The rest of the verdict's sentence.
    reason: str


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class RowPage:
    """What a click on a row of the result opens."""

    row: int
    title: str
    verdict: Verdict
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    title: str
    opening: Opening
    sections: Sequence[Section]
    overview: Sequence[Block] = ()  # Straight after the opening.
    rows: Iterable[RowPage] = ()  # Made as they are written, since there can be thousands.
