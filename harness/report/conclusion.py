"""What a report concludes: its claim, verdict and reason, and what to do."""

from collections.abc import Sequence

from harness.report import facts, standouts
from harness.report.blocks import Opening
from harness.report.text import sentence
from harness.results.model import Evidence
from harness.wording.answers import answer_of
from harness.wording.causes import explain_cause
from harness.wording.phrases import listed
from harness.wording.recommendation import recommend

_SEARCHES = {
    "size": "There is a {noun}, among those searched, that meets the SLO",
    "capacity": "At the profile's own load, {name} meets the SLO",
}


def opening(evidence: Evidence) -> Opening:
    terms = f"({facts.slo_text(evidence)}) under the workload “{evidence.manifest.profile_name}”"
    index, noun = standouts.subject(evidence), facts.noun(evidence)
    deciding, account = evidence.pools[index], facts.account(evidence, index)
    grounds = "; ".join([f"({facts.effort(evidence)})", *account.qualifiers])
    if answer := answer_of(evidence):
        search = _SEARCHES.get(evidence.manifest.kind, "{name} meets the SLO")
        claim = f"{search.format(name=deciding.name, noun=noun)} {terms}."
        return Opening(answer.mark, claim, f"{grounds}.", sentence(answer.headline))
    loads = sorted({pool.cell.load for pool in evidence.pools})
    at_loads = f" at {listed([facts.show_load(load) for load in loads])} its load"
    if len(loads) > 4:
        at_loads = f" at {len(loads)} loads from {loads[0]:g}× to {loads[-1]:g}× its own"
    claim = f"{_who(evidence, index)} meets the SLO {terms}{at_loads if loads != [1] else ''}."
    reason = _reason(evidence, index, account.reasons)
    if len(evidence.pools) > 1:
        reason = f"For {facts.label_of(evidence, deciding)}: {reason}"
    if len(verdicts := facts.verdicts_by_pool(evidence)) > 1:
        grounds += f"; of the {len(verdicts):,} {noun}s: {facts.tally([*verdicts.values()])}"
    return Opening(deciding.verdict, claim, f"{grounds}.", reason)


def _reason(evidence: Evidence, index: int, reasons: Sequence[str]) -> str:
    """The decisive sentence. If that tells of a symptom, it goes on to the cause."""
    pool, first = evidence.pools[index], list(reasons[:1])
    if pool.causes and len(pool.causes[0].trail) > 1:
        told = explain_cause(evidence.profile, pool.cell.setup, pool.causes[0])
        first += [each for each in told if each in reasons[1:]]
    return " ".join(first)


def _who(evidence: Evidence, index: int) -> str:
    count, noun = len(facts.verdicts_by_pool(evidence)), facts.noun(evidence)
    if count > 1 and evidence.manifest.kind != "sweep":
        return f"Each of these {count:,} {noun}s"
    if count > 1 and not facts.under_test(evidence):
        return f"At least one of these {count:,} {noun}s"
    name, pool = evidence.pools[index].name, evidence.pools[index].cell.pool
    if pool is None:
        return f"The service at {name}"
    return f"The {noun} {pool.full_name if name == pool.label else name}"


def recommendation(evidence: Evidence) -> str:
    """For a result that is no search. It never recommends a pool that fails at any load."""
    best, verdicts = standouts.best(evidence), [*facts.verdicts_by_pool(evidence).values()]
    loads = facts.several_loads(evidence)
    return recommend(evidence.pools[best], verdicts, facts.noun(evidence), loads=loads)
