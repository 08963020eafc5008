"""Blocks that the terminal and the written reports have in common."""

from collections.abc import Iterator

from harness.report import tables
from harness.report.blocks import Listing, Paragraph
from harness.report.tables import Sheet
from harness.results.answers import ToldAnswer
from harness.wording.account import Account


def of_answer(answer: ToldAnswer) -> Iterator[Paragraph | Sheet | Listing]:
    """What follows a search's headline."""
    yield from (Paragraph(text, worded=True) for text in answer.paragraphs)
    yield from map(tables.sheet_of, answer.tables)
    yield from (Listing(each.code, each.language, each.title) for each in answer.snippets)


def next_steps(account: Account) -> Iterator[Paragraph]:
    """What follows the reasons for a row's verdict."""
    yield from (Paragraph(text, "Warning:", worded=True) for text in account.warnings)
    yield from (Paragraph(text, "Advice:", worded=True) for text in account.advice)
    if account.fixes:
        yield Paragraph(" ".join(account.fixes), "Fix:", worded=True)
