"""A report as Markdown, for a design doc or a pull request."""

from collections.abc import Iterable

from harness.report.blocks import Block, Bullets, Listing, Paragraph, Report, Terms
from harness.report.charts.model import Chart
from harness.report.facts import MARKS
from harness.report.tables import Entry, Sheet
from harness.report.text import markdown_code, markdown_text, markdown_worded


def to_markdown(report: Report) -> str:
    opening = report.opening
    parts = [
        f"# {markdown_text(report.title)}",
        _led("Claim:", opening.claim),
        _led(f"{MARKS[opening.verdict]} Verdict: {opening.verdict}", opening.grounds, worded=True),
        _led("Reason:", opening.reason, worded=True),
        *map(_block, report.overview),
    ]
    for section in report.sections:
        parts += [f"## {section.title}", *map(_block, section.blocks)]
    return "\n\n".join(parts) + "\n"


def markdown_table(sheet: Sheet) -> str:
    lines = [
        _line(markdown_text(column.label) for column in sheet.columns),
        _line("---:" if column.numeric else "---" for column in sheet.columns),
        *(_line(map(_cell, row)) for row in sheet.rows),
    ]
    parts = [_led(sheet.title), "\n".join(lines), markdown_text(" ".join(sheet.notes))]
    return "\n\n".join(filter(None, parts))


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _led(block.lead, block.text, worded=block.worded)
        case Bullets():
            return "\n".join(f"- {_led('', item, worded=block.worded)}" for item in block.items)
        case Sheet():
            return markdown_table(block)
        case Terms():
            return " ".join(_led(term.word, term.meaning) for term in block.terms)
        case Chart():
            return f"![{markdown_text(block.title)}]({block.name}.png)"
        case Listing():
            return f"{_led(block.title)}\n\n{markdown_code(block.code, block.language)}".lstrip()


def _led(lead: str, text: str = "", *, worded: bool = False) -> str:
    body = markdown_worded(text) if worded else markdown_text(text)
    return f"{f'**{markdown_text(lead)}**' if lead else ''} {body}".strip()


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(entry: Entry) -> str:
    asides = " ".join(f"({aside})" for aside in (entry.interval, entry.tag) if aside)
    return markdown_text(f"{MARKS.get(entry.tone, '')} {entry.text} {asides}")
