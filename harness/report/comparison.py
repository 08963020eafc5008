"""A comparison as a table among its sentences, for the terminal and for Markdown."""

import math

from harness.comparison.changes import Change
from harness.comparison.matching import Matches
from harness.report.console import STYLES, Screen
from harness.report.markdown import markdown_table
from harness.report.tables import Column, Entry, Sheet
from harness.report.text import markdown_text
from harness.spec.units import format_number, format_share
from harness.wording.comparison import TITLES, details, gist, remark_text, step_text, worst_first

_MOST_ROWS = 60
_TONES = {
    **dict.fromkeys(("regressed", "worse"), "refuted"),
    **dict.fromkeys(("inconclusive", "unclear"), "inconclusive"),
    **dict.fromkeys(("no-regression", "better"), "backed"),
}
MARKDOWN_STARTS = tuple(f"**{title}:**" for title in TITLES.values())


def print_comparison(compared: Matches) -> None:
    screen, title, tone = Screen(), TITLES[compared.verdict], _TONES[compared.verdict]
    screen.say((f"{title}:", STYLES[tone]), gist(compared))
    screen.blank()
    screen.table(_sheet(compared))
    if told := details(compared):
        screen.blank()
    for detail in told:
        screen.say(detail)


def comparison_markdown(compared: Matches) -> str:
    sheet = _sheet(compared)
    blocks = [
        f"**{TITLES[compared.verdict]}:** {markdown_text(gist(compared))}",
        markdown_table(sheet),
        "\n".join(f"- {markdown_text(detail)}" for detail in details(compared)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _sheet(compared: Matches) -> Sheet:
    several = len(compared.matches) > 1
    every = [(match, change) for match in worst_first(compared) for change in match.changes]
    notable = [(match, change) for match, change in every if change.status != "same"]
    shown = every if len(every) <= _MOST_ROWS else (notable or every)[:_MOST_ROWS]
    columns = [
        *([Column("pool")] if several else []),
        Column("figure"),
        *(Column(label, numeric=True) for label in ("old", "new", "change")),
        Column("95% interval", numeric=True, optional=True),
        Column("result"),
    ]
    rows = [[*([Entry(match.name)] if several else []), *_row(change)] for match, change in shown]
    tolerance = compared.tolerance
    notes = [
        f"Means over the repeats. Tolerance: {format_share(tolerance.ratio)} of the old figure, "
        f"or {format_number(tolerance.share * 100)} points of a share."
    ]
    if any(match.new.engine == "sim" or match.old.engine == "sim" for match in compared.matches):
        notes.append("Figures from sim are simulated.")
    if len(shown) < len(every):
        notes.append(f"{len(shown)} of {len(every):,} rows; --json has them all.")
    return Sheet(columns, rows, notes=notes)


def _row(change: Change) -> list[Entry]:
    metric, clause = change.metric, change.metric.clause
    interval = "unknown"
    if not math.isnan(change.low):
        low = step_text(metric, change.low).removesuffix(" points")
        interval = f"{low} to {step_text(metric, change.high)}"
    return [
        Entry(clause.name),
        Entry(clause.show(change.old)),
        Entry(clause.show(change.new)),
        Entry(step_text(metric, change.change)),
        Entry(interval),
        Entry(
            change.status + (f" ({remark_text(change)})" if change.remark else ""),
            tone=_TONES.get(change.status, ""),
        ),
    ]
