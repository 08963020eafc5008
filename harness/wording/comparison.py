"""What a comparison of two results found."""

from collections.abc import Iterator

from harness.analysis.checks import Check
from harness.analysis.verdict import FEWEST_TASKS
from harness.comparison.changes import Change, Remark
from harness.comparison.context import Note
from harness.comparison.crossing import Crossing, Excuse
from harness.comparison.matching import WORST_FIRST, Doubt, Match, Matches, Outcome, some
from harness.comparison.metrics import Metric
from harness.spec.units import format_count, format_number
from harness.wording.account import finding_text
from harness.wording.checks import miss
from harness.wording.phrases import capitalised

TITLES: dict[Outcome, str] = {
    "regressed": "Regressed",
    "inconclusive": "Inconclusive",
    "no-regression": "No regression",
}
_MOST_LISTED = 10
_REMARKS: dict[Remark, str] = {
    "crosses": "it now breaks its limit",
    "one-repeat": "one repeat",
    "noisy": "needs more repeats",
    "trivial": "a change of under {trivial}",
    "old-bound": "the old figure is only a lower bound",
    "new-bound": "the new figure is only a lower bound",
    "more-lost": "faster, but more tasks were lost",
    "fewer-lost": "slower, but fewer tasks were lost",
    "lag": "the harness's own lag could explain it",
}
_EXCUSES: dict[Excuse | None, str] = {
    None: "",
    "tighter": " That limit is new, or tighter than it was.",
    "no-long-run": " The old result had no long run, so it may fail one too. Play it again.",
    "chance": " Chance could explain the difference. Use the same --seed and more repeats.",
    "unsettled": " The old setup did not do that.",
}


def sentences(compared: Matches) -> list[str]:
    """The conclusion first, then its reasons, then what else differs."""
    return [f"{TITLES[compared.verdict]}: {gist(compared)}", *details(compared)]


def gist(compared: Matches) -> str:
    matches = compared.matches
    concerned = [match for match in matches if match.verdict == compared.verdict]
    who = matches[0].name if len(matches) == 1 else f"{len(concerned):,} of {len(matches):,} pools"
    if compared.verdict == "inconclusive":
        return f"these runs cannot rule out a regression of {who}."
    if compared.verdict == "no-regression":
        lost = sum(match.lost_backing for match in matches)
        but = f", but {format_count(lost, 'pool')} went from backed to refuted" if lost else ""
        return f"nothing got worse beyond both the noise and the tolerance{but}."
    if all(match.has_crossed for match in concerned):
        return f"{who} got worse, and crossed the SLO."
    return f"{who} got worse, beyond both the noise and the tolerance."


def details(compared: Matches) -> list[str]:
    several = len(compared.matches) > 1
    reasons = [
        f"{match.name}: {text}" if several else text
        for match in worst_first(compared)
        for text in _reasons(match)
    ]
    if (more := len(reasons) - _MOST_LISTED) > 0:
        reasons[_MOST_LISTED:] = [f"And {more:,} more, which --json lists."]
    undecided = [match for match in compared.matches if match.verdict == "inconclusive"]
    remarks = {each.remark for match in undecided if not match.doubts for each in match.unclear}
    if "noisy" in remarks:
        reasons.append("More repeats, and the same --seed on both sides, narrow the noise.")
    if remarks & {"old-bound", "new-bound"}:
        reasons.append("A longer `drain` turns a lower bound into the true figure.")
    return [*reasons, *map(note_text, compared.context)]


def worst_first(compared: Matches) -> list[Match]:
    return sorted(
        compared.matches, key=lambda each: (WORST_FIRST.index(each.verdict), not each.lost_backing)
    )


def _reasons(match: Match) -> Iterator[str]:
    told = [crossing_text(match, each) for each in match.crossings]
    if match.old.verdict != match.new.verdict:
        told.insert(0, f"The verdict went from {match.old.verdict} to {match.new.verdict}.")
    if told:
        yield " ".join(told)
    yield from map(doubt_text, match.doubts)
    for change in match.regressions or ([] if match.doubts else match.unclear):
        clause, remark = change.metric.clause, remark_text(change)
        name = capitalised(clause.name) if clause.key.isalpha() else clause.name
        yield (
            f"{name} went from {clause.show(change.old)} to {clause.show(change.new)} "
            f"({step_text(change.metric, change.change)}){remark and f': {remark}'}."
        )


def crossing_text(match: Match, crossing: Crossing) -> str:
    fault = crossing.fault
    text = f"{miss(fault)}." if isinstance(fault, Check) else finding_text(match.new, fault)
    return text + _EXCUSES[crossing.excuse]


def doubt_text(doubt: Doubt) -> str:
    side, runs = doubt.side, format_count(doubt.runs, f"{doubt.side} run")
    return {
        "failed": f"{runs} failed. Play them again with --resume.",
        "one-repeat": f"One {side} repeat cannot show the noise. Use --repeats 5.",
        "few-tasks": f"The {side} runs have under {FEWEST_TASKS} tasks. Lengthen the profile.",
        "lag": f"The harness lagged in the {side} runs. Play them on a quieter machine.",
    }[doubt.reason]


def remark_text(change: Change) -> str:
    trivial = change.metric.clause.show(change.metric.trivial)
    return _REMARKS[change.remark].format(trivial=trivial) if change.remark else ""


def step_text(metric: Metric, change: float) -> str:
    hundredths = round(change * 100, 2 if metric.is_share else 1)
    sign = "+" if hundredths > 0 else "-" if hundredths < 0 else ""
    return f"{sign}{format_number(abs(hundredths))}{' points' if metric.is_share else '%'}"


def note_text(note: Note) -> str:
    old, new = some(note.old), some(note.new)
    text = {
        "unmatched": f"Not compared, since only the {'old' if old else 'new'} result has them: "
        f"{old or new}.",
        "workload": "The workload changed, so a difference need not be the pool's doing. The "
        f"profiles differ in: {', '.join(note.new) or 'the replay file'}.",
        "streams": "The releases draw different tasks from a seed, so repeats are not paired.",
        "seed": "The seeds differ, so repeats are not paired, and small changes cannot show.",
    }.get(note.topic, f"The {note.topic} changed: {old or 'none'} → {new or 'none'}.")
    return f"{note.decision}: {text}" if note.decision else text
