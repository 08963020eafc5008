"""Puts the outcome of `size` into words."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from harness.analysis.checks import Check
from harness.analysis.judged import Judged
from harness.analysis.verdict import Verdict
from harness.api.searching import SIMULATED, hazards_of, reason
from harness.api.snippets import snippets_for
from harness.results.model import Answer, Table
from harness.search.screening import FALLING_BEHIND, only_lacks_tasks, tasks_needed
from harness.search.sizing import Candidate, Dossier, Sizing
from harness.spec.pool import PoolSpec, show_bound
from harness.spec.profile import Profile
from harness.spec.slo import Clause
from harness.spec.units import format_count, format_duration


def size_answer(profile: Profile, sizing: Sizing, present: Dossier | None) -> Answer:
    """`present` is the profile's own pool."""
    if sizing.chosen:
        return _found(profile, sizing, sizing.chosen, present)
    if sizing.real:
        return Answer(
            verdict="inconclusive",
            headline="No pool was confirmed: real threads did worse than the simulation.",
            paragraphs=(
                *_real_misses(profile, sizing.real),
                "Search again from a larger size, with --max, or with more --headroom.",
            ),
            data=_data(sizing, None),
        )
    return _none_found(profile, sizing)


def _found(profile: Profile, sizing: Sizing, chosen: Candidate, present: Dossier | None) -> Answer:
    pool, real = chosen.pool, sizing.real[-1] if sizing.real else None
    name, verdict = pool.full_name, real.verdict if real else "backed"
    if real is None:
        headline = f"Use {name}: the smallest pool that is backed in simulation."
    elif verdict == "backed":
        headline = f"Use {name}: backed in simulation, and confirmed on the {_engine(real)} engine."
    else:
        headline = f"{name} is backed in simulation, but unconfirmed on the {_engine(real)} engine."
    snippets, left_out = snippets_for(pool)
    paragraphs = [
        _grounds(sizing, chosen),
        *([f"{SIMULATED}. --confirm python or jvm does that."] if real is None else []),
        *_real_misses(profile, sizing.real),
        *_why_not_smaller(profile, sizing, pool),
        *_cautions(profile, chosen),
        *left_out,
    ]
    tables = [_margins(profile, chosen, real), _alternatives(profile, sizing, chosen, present)]
    return Answer(
        verdict=verdict,
        headline=headline,
        paragraphs=tuple(paragraphs),
        tables=tuple(table for table in tables if table.rows),
        snippets=tuple(snippets),
        data=_data(sizing, pool) | {"snippets": {each.title: each.code for each in snippets}},
    )


def _none_found(profile: Profile, sizing: Sizing) -> Answer:
    floor, roomiest = sizing.floor, sizing.pools[-1]
    misses = [(each, each.objection) for each in sizing.nearest if each.objection]
    verdict: Verdict = "refuted"
    headline = f"None of {_space(sizing)} meets the SLO."
    paragraphs = [_why_not(profile, each) for each, _ in misses[:1]]
    if math.isinf(floor.threads):
        headline = f"No pool can meet the SLO: {floor.reason}."
        paragraphs = [
            f"That is at load {sizing.loads[-1]:g}. No setting of the pool can help: change the "
            "tasks or what they share, or relax the SLO."
        ]
    elif floor.threads >= (roomiest.max or math.inf):
        paragraphs = [f"{_needs(sizing)} Search larger sizes with --max."]
    elif sizing.too_few_tasks is not None:
        verdict, headline = "inconclusive", "The profile is too short to back any pool."
        paragraphs = [
            f"{sizing.repeats} repeats hold {format_count(sizing.too_few_tasks, 'task')}, and this "
            f"SLO takes at least {tasks_needed(profile.slo):,} to back. Lengthen the profile, or "
            "raise --repeats."
        ]
    elif doubts := [(each, why) for each, why in misses if _could_be_settled(why)]:
        verdict, headline = "inconclusive", f"None of {_space(sizing)} could be backed."
        paragraphs = [
            _why_not(profile, doubts[0][0]),
            "More --repeats or a longer profile may settle it. If not, the SLO leaves no room at "
            "this load: relax it, or lower --headroom.",
        ]
    rows = [(each.pool.full_name, *_figures(profile, each.required)) for each in sizing.nearest]
    header = ("pool", "verdict", *(clause.key for clause in _clauses(profile)))
    title = f"The nearest, simulated at load {sizing.loads[-1]:g}"
    return Answer(
        verdict=verdict,
        headline=headline,
        paragraphs=(*paragraphs, f"{SIMULATED}."),
        tables=(Table(title=title, header=header, rows=tuple(rows)),),
        data=_data(sizing, None),
    )


def _could_be_settled(objection: Judged) -> bool:
    """By more repeats or a longer run, as opposed to a pool that cannot keep up."""
    judgement = objection.judgement
    overloaded = judgement.blocks & FALLING_BEHIND
    return judgement.verdict == "inconclusive" and not overloaded


def _data(sizing: Sizing, pool: PoolSpec | None) -> dict[str, Any]:
    confirmed = [each for each in sizing.real if each.verdict == "backed"]
    return {
        "pool": pool and pool.label,
        "core": pool and pool.core,
        "max": pool and show_bound(pool.max),
        "queue": pool and show_bound(pool.queue),
        "policy": pool and pool.policy,
        "confirmed_on": _engine(confirmed[0]) if confirmed else None,
        "loads": list(sizing.loads),
        "repeats": sizing.repeats,
        "runners_up": [each.pool.label for each in sizing.runners_up],
    }


def _engine(dossier: Dossier) -> str:
    return dossier.cells[0].runs[0].engine


def _space(sizing: Sizing) -> str:
    most = sizing.pools[-1].max
    threads = f" of up to {format_count(most, 'thread')}" if most else ""
    return f"the {format_count(len(sizing.pools), 'pool')}{threads}"


def _grounds(sizing: Sizing, chosen: Candidate) -> str:
    loads = " and ".join(f"{load:g}" for load in sizing.loads)
    text = f"Simulated, it is backed at load {loads}, over {sizing.repeats} repeats"
    if lighter := chosen.lighter:
        text += f", and refuted at none of {len(lighter)} loads down to {lighter[0].cell.load:g}"
    text += ". A second seed shows nothing against it."
    if len(sizing.real) <= 1:
        text += f" Of {_space(sizing)}, it is the smallest to pass all three."
    return text


def _real_misses(profile: Profile, tried: Sequence[Dossier]) -> Iterator[str]:
    for dossier in tried:
        if dossier.verdict != "backed":
            [*_, miss] = (
                cell for cell in dossier.cells if cell.judgement.verdict == dossier.verdict
            )
            yield (
                f"{dossier.pool.full_name} qualified in simulation, but its verdict on the "
                f"{_engine(dossier)} engine at load {miss.cell.load:g} is {dossier.verdict}: "
                f"{reason(profile, miss)}"
            )


def _why_not_smaller(profile: Profile, sizing: Sizing, pool: PoolSpec) -> Iterator[str]:
    if sizing.smaller:
        yield f"Why not fewer threads? {_why_not(profile, sizing.smaller)}"
    elif sizing.pools[0].max != pool.max and len(sizing.real) <= 1:
        yield f"Why not fewer threads? {_needs(sizing)}"


def _needs(sizing: Sizing) -> str:
    return (
        f"At load {sizing.loads[-1]:g}, {sizing.floor.reason}, so it takes at least "
        f"{format_count(math.floor(sizing.floor.threads) + 1, 'thread')}."
    )


def _why_not(profile: Profile, candidate: Candidate) -> str:
    objection, name = candidate.objection, candidate.pool.full_name
    assert objection is not None
    lucky = objection in candidate.second.cells
    where = f"load {objection.cell.load:g}" + (" on a second seed" if lucky else "")
    verdict = objection.judgement.verdict
    return f"The nearest, {name}, is {verdict} at {where}: {reason(profile, objection, 2)}"


def _cautions(profile: Profile, chosen: Candidate) -> Iterator[str]:
    yield from hazards_of(chosen.required.cells[-1])
    if chosen.pool.queue != 0 and not any(clause.percentile for clause in profile.slo.clauses):
        runs = chosen.required.cells[-1].runs
        p99_s = fmean(run.metrics["latency_p99_ms"] for run in runs) / 1000
        yield (
            f"The SLO sets no limit on latency, so tasks may queue for any time: p99 is "
            f"{format_duration(p99_s)}. If that matters, add one, as in `slo: {{p99: 500ms}}`."
        )
    doubts = [
        each
        for each in chosen.lighter
        if each.judgement.verdict != "backed" and not only_lacks_tasks(each.judgement)
    ]
    for doubt in doubts[-1:]:
        yield f"At load {doubt.cell.load:g} it is inconclusive: {reason(profile, doubt)}"


def _clauses(profile: Profile) -> list[Clause]:
    """Without the limit on caller-runs that every SLO implies."""
    return [each for each in profile.slo.clauses if each.key != "caller_ran" or each.limit]


def _checks(profile: Profile, judged: Judged) -> list[Check | None]:
    whole = {check.clause: check for check in judged.judgement.checks if not check.window}
    return [whole.get(clause) for clause in _clauses(profile)]


def _figure(check: Check | None) -> str:
    return "" if check is None or math.isnan(check.value) else check.clause.show(check.value)


def _margin(check: Check | None) -> str:
    if not (check and check.value > 0 and check.clause.limit):
        return _figure(check)
    spare = 1 - check.value / check.clause.limit
    return f"{_figure(check)} ({abs(spare):.0%} {'spare' if spare >= 0 else 'over'})"


def _figures(profile: Profile, dossier: Dossier) -> list[str]:
    return [dossier.verdict, *map(_figure, _checks(profile, dossier.cells[-1]))]


def _margins(profile: Profile, chosen: Candidate, real: Dossier | None) -> Table:
    rows = [
        (
            f"{judged.runs[0].engine}, seed {judged.runs[0].seed}",
            f"{judged.cell.load:g}",
            judged.judgement.verdict,
            *map(_margin, _checks(profile, judged)),
        )
        for dossier in filter(None, [real, chosen.required, chosen.second])
        for judged in dossier.cells
    ]
    header = ("engine", "load", "verdict", *map(str, _clauses(profile)))
    return Table(title=f"Margins of {chosen.pool.label}", header=header, rows=tuple(rows))


def _alternatives(
    profile: Profile, sizing: Sizing, chosen: Candidate, present: Dossier | None
) -> Table:
    others = [(each, _trade(each.pool, chosen.pool)) for each in sizing.runners_up]
    if present and present.pool != chosen.pool:
        others.append((present, "the profile's pool"))
    listed = [(chosen.required, "the answer"), *others] if others else []
    return Table(
        title=f"Runners-up, simulated at load {sizing.loads[-1]:g}",
        header=("pool", "verdict", *(clause.key for clause in _clauses(profile)), "trades"),
        rows=tuple((each.pool.label, *_figures(profile, each), trade) for each, trade in listed),
    )


def _trade(pool: PoolSpec, winner: PoolSpec) -> str:
    changes = []
    if pool.max != winner.max:
        more = pool.max and winner.max and format_count(pool.max - winner.max, "more thread")
        changes.append(more or "unbounded threads")
    elif pool.core != winner.core:
        changes.append(f"a {'larger' if pool.core > winner.core else 'smaller'} core")
    if pool.queue != winner.queue:
        longer = pool.queue is None or (winner.queue is not None and pool.queue > winner.queue)
        changes.append("more room for bursts, and for waiting" if longer else "a shorter queue")
    if pool.policy != winner.policy:
        changes.append(pool.policy)
    return "; ".join(changes)
