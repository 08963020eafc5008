"""All that there is to say about one row of a result."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.analysis.findings import CAPS, Code, Finding
from harness.results.model import PoolResult
from harness.spec.profile import Profile
from harness.spec.units import format_count
from harness.wording import remarks
from harness.wording.causes import explain_cause
from harness.wording.checks import miss
from harness.wording.findings import tell
from harness.wording.fixes import fix_lines
from harness.wording.own_code import call_remarks, limit_text
from harness.wording.settings import idle_settings

_COLLAPSES = (Code.BROKEN_DEADLOCK, Code.RETRY_STORM)  # They explain the misses that follow.


@dataclass(frozen=True)
class Account:
    qualifiers: tuple[str, ...]  # Clauses that belong in the verdict's own line.
    reasons: tuple[str, ...]  # Sentences, the decisive one first.
    advice: tuple[str, ...]  # What would settle it, or what no setting can do.
    warnings: tuple[str, ...]  # Settings that have no effect.
    fixes: tuple[str, ...]  # The changes that were played.


def account_of(profile: Profile, result: PoolResult) -> Account:
    setup, several = result.cell.setup, len(result.cell.setup.pools) > 1
    warnings = tuple(
        f"`{name}`: " * several + text for name, pool in setup.pools for text in idle_settings(pool)
    )
    qualifiers = tuple(remarks.qualifiers(profile, result))
    if prose := result.prose:
        reasons = dict.fromkeys([*prose.explanation, prose.findings.get(Code.FAILED, "")])
        return Account(qualifiers, tuple(filter(None, reasons)), prose.advice, warnings, ())
    # Once it is refuted, what would have settled it is beside the point.
    is_open = result.verdict != "refuted"
    apt = (each for each in result.judgement.findings if is_open or each.effect != "blocks")
    advice = dict.fromkeys(filter(None, (tell(each, setup).advice for each in apt)))
    fixes = fix_lines(result.fixes, simulated=result.engine == "sim") if result.fixes else ()
    reasons = dict.fromkeys(_reasons(profile, result))
    return Account(qualifiers, tuple(reasons), tuple(advice), warnings, tuple(fixes))


def finding_text(result: PoolResult, finding: Finding) -> str:
    if result.prose:
        return result.prose.findings[finding.code]
    return tell(finding, result.cell.setup).text


def _reasons(profile: Profile, result: PoolResult) -> Iterator[str]:
    def told(effect: str) -> list[str]:
        return [finding_text(result, each) for each in findings if each.effect == effect]

    findings = result.judgement.findings
    named = [finding_text(result, each) for each in findings if each.code in _COLLAPSES]
    times = result.task_times
    limits = [limit_text(times.limit, times.cores)] if times and times.limit else []
    if result.verdict == "backed":
        yield from _margins(result)
        yield from (*remarks.lasting(profile, result), *limits)
    elif result.verdict == "refuted":
        faults = [*told("refutes"), *named, *_misses(profile, result), *told("blocks")]
        yield from (*faults[:1], *limits, *faults[1:])
    else:
        yield from (*told("blocks"), *_misses(profile, result), *limits)
    if result.judgement.checks:
        if times:
            yield from call_remarks(times, has_fixes=bool(result.fixes and result.fixes.found))
        yield from remarks.happenings(profile, result)
        yield from told("informs")
        yield from remarks.assumptions(profile, result)


def _misses(profile: Profile, result: PoolResult) -> Iterator[str]:
    causes = {cause.check.clause: cause for cause in result.causes}
    codes = {each.code for each in result.judgement.findings}
    for check in result.judgement.broken:
        if codes & {*CAPS, Code.OUT_OF_MEMORY} and not check.clause.percentile:
            continue  # The stop is why.
        if check.clause in causes and Code.DEADLOCK not in codes:
            yield from explain_cause(profile, result.cell.setup, causes[check.clause])
        elif not (check.window.long and Code.DEADLOCK in codes):
            yield f"{miss(check)}."


def _margins(result: PoolResult) -> Iterator[str]:
    parts = [
        f"{each.clause.name} is {each.clause.show(each.value)} "
        f"against {each.clause.show(each.clause.limit)}"
        if each.value
        else f"{each.clause.name} is 0 of {each.tasks:,} tasks"
        for each in result.judgement.checks
        if each.value or each.clause.key == "loss"
    ]
    yield f"Every limit holds: {'; '.join(parts)}."
    if len(result.cell.setup.pools) == 1:
        yield (
            f"The pool peaked at {format_count(result.figures['peak_threads'], 'thread')} and "
            f"{format_count(result.figures['peak_queue'], 'queued task')}."
        )
