"""A comparison in words and as a table, for the terminal and for Markdown."""

import math
from collections.abc import Iterator

from harness.report.console import STYLES, Screen
from harness.report.markdown import markdown_table
from harness.report.tables import Column, Entry, Sheet
from harness.report.text import markdown_text
from harness.results.changes import Change, Metric
from harness.results.comparison import WORST_FIRST, Match, Matches
from harness.spec.units import format_count, format_number, format_share
from harness.wording.checks import miss

_MOST_LISTED = 10
_MOST_ROWS = 60
_TITLES = {
    "regressed": ("Regressed", "refuted"),
    "inconclusive": ("Inconclusive", "inconclusive"),
    "no-regression": ("No regression", "backed"),
}
MARKDOWN_STARTS = tuple(f"**{title}:**" for title, _ in _TITLES.values())
_TONES = {"worse": "refuted", "unclear": "inconclusive", "better": "backed"}


def sentences(compared: Matches) -> list[str]:
    """The conclusion first, then its reasons, then what else differs."""
    return [f"{_TITLES[compared.verdict][0]}: {_gist(compared)}", *_details(compared)]


def print_comparison(compared: Matches) -> None:
    screen, (title, tone) = Screen(), _TITLES[compared.verdict]
    screen.say((f"{title}:", STYLES[tone]), _gist(compared))
    screen.blank()
    screen.table(_sheet(compared))
    if details := _details(compared):
        screen.blank()
    for detail in details:
        screen.say(detail)


def comparison_markdown(compared: Matches) -> str:
    sheet = _sheet(compared)
    blocks = [
        f"**{_TITLES[compared.verdict][0]}:** {markdown_text(_gist(compared))}",
        markdown_table(sheet),
        "\n".join(f"- {markdown_text(detail)}" for detail in _details(compared)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _gist(compared: Matches) -> str:
    matches = compared.matches
    count = sum(match.verdict == compared.verdict for match in matches)
    who = matches[0].name if len(matches) == 1 else f"{count:,} of {len(matches):,} pools"
    if compared.verdict == "regressed":
        return f"{who} got worse, beyond both the noise and the tolerance."
    if compared.verdict == "inconclusive":
        return f"these runs cannot rule out a regression of {who}."
    lost = sum(match.lost_backing for match in matches)
    but = f", but {format_count(lost, 'pool')} went from backed to refuted" if lost else ""
    return f"nothing got worse beyond both the noise and the tolerance{but}."


def _details(compared: Matches) -> list[str]:
    several = len(compared.matches) > 1
    reasons = [
        f"{match.name}: {text}" if several else text
        for match in _worst_first(compared)
        for text in _reasons(match)
    ]
    if (more := len(reasons) - _MOST_LISTED) > 0:
        reasons[_MOST_LISTED:] = [f"And {more:,} more, which --json lists."]
    if any(match.verdict == "inconclusive" and not match.doubts for match in compared.matches):
        reasons.append(
            "More repeats and the same --seed on both sides narrow the noise; a longer `drain` "
            "completes a lower bound."
        )
    return [*reasons, *compared.notes]


def _worst_first(compared: Matches) -> list[Match]:
    return sorted(
        compared.matches, key=lambda each: (WORST_FIRST.index(each.verdict), not each.lost_backing)
    )


def _reasons(match: Match) -> Iterator[str]:
    if match.old.verdict != match.new.verdict:
        why = [f"{miss(check)}." for check in match.new.judgement.broken[: match.lost_backing]]
        yield " ".join([f"The verdict went from {match.old.verdict} to {match.new.verdict}.", *why])
    yield from match.doubts
    for change in match.regressions or ([] if match.doubts else match.unclear):
        clause = change.metric.clause
        yield (
            f"{clause.key} went from {clause.show(change.old)} to {clause.show(change.new)} "
            f"({_step(change.metric, change.change)}){change.remark and f': {change.remark}'}."
        )


def _sheet(compared: Matches) -> Sheet:
    several = len(compared.matches) > 1
    every = [(match, change) for match in _worst_first(compared) for change in match.changes]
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
        f"Means over the repeats. Tolerance: {format_share(tolerance.ratio)} of a time or of "
        f"memory, and {format_number(tolerance.share * 100)} points of a share."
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
        low = _step(metric, change.low).removesuffix(" points")
        interval = f"{low} to {_step(metric, change.high)}"
    return [
        Entry(clause.key),
        Entry(clause.show(change.old)),
        Entry(clause.show(change.new)),
        Entry(_step(metric, change.change)),
        Entry(interval),
        Entry(
            change.status + (f" ({change.remark})" if change.remark else ""),
            tone=_TONES.get(change.status, ""),
        ),
    ]


def _step(metric: Metric, change: float) -> str:
    hundredths = round(change * 100, 2 if metric.is_share else 1)
    sign = "+" if hundredths > 0 else "-" if hundredths < 0 else ""
    return f"{sign}{format_number(abs(hundredths))}{' points' if metric.is_share else '%'}"
