"""Puts the outcome of `capacity` into words."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from statistics import fmean

from harness.analysis.judged import Judged
from harness.analysis.verdict import Verdict
from harness.api.searching import SIMULATED, hazards_of, reason
from harness.results.model import Answer, Table
from harness.search.ranges import Stretch, breaking_points, unit_rate
from harness.search.screening import (
    FALLING_BEHIND,
    speaks_against,
    tasks_in,
    tasks_needed,
)
from harness.spec.profile import Profile
from harness.spec.units import format_number

_TOO_FEW = "too few tasks to tell"


@dataclass(frozen=True)
class _Scale:
    """Says how much traffic a load is."""

    profile: Profile

    @property
    def unit(self) -> str:
        """Bursts alone take no time, and so have no rate."""
        lasts = any(stage.length_s and not stage.warmup for stage in self.profile.arrivals)
        return "tasks/s" if lasts or unit_rate(self.profile) else "tasks"

    def amount(self, point: Judged) -> float:
        if rate := unit_rate(self.profile):
            return rate * point.cell.load
        column = "offered_per_s" if self.unit == "tasks/s" else "offered"
        return fmean(run.metrics.get(column, 0.0) for run in point.runs)

    def at(self, point: Judged) -> str:
        return f"{format_number(self.amount(point))} {self.unit} (load {point.cell.load:g})"

    def span(self, stretch: Stretch) -> str:
        return " to ".join(dict.fromkeys(format_number(self.amount(end)) for end in _ends(stretch)))


def capacity_answer(
    profile: Profile, stretches: Sequence[Stretch], vetoed: Set[float], real: Sequence[Judged]
) -> Answer:
    scale = _Scale(profile)
    # One real refutation puts a whole simulated range in doubt.
    holding = [each for each in stretches if each.holds and _real_verdict(each, real) != "refuted"]
    verdict = _verdict(profile, stretches, real)
    paragraphs = [
        *_own_load(scale, stretches, holding),
        *_breaks(scale, stretches, vetoed),
        *_open_ends(scale, stretches),
        *[text for each in holding for text in hazards_of(each.points[-1])][:1],
        *_confirmation(scale, stretches, real),
    ]
    return Answer(
        verdict=verdict,
        headline=_headline(scale, stretches, holding, verdict, real),
        paragraphs=tuple(paragraphs),
        tables=(_table(scale, stretches, real),),
        holding_loads=tuple((low.cell.load, high.cell.load) for low, high in map(_ends, holding)),
        data={
            "pool": stretches[0].points[0].cell.setup.specs[0].label,
            "holds": [[round(scale.amount(end), 6) for end in _ends(each)] for each in holding],
            "holds_unit": scale.unit,
            "holding_loads": [[end.cell.load for end in _ends(each)] for each in holding],
            "confirmed_on": real[0].runs[0].engine if _all_confirmed(stretches, real) else None,
        },
    )


def _ends(stretch: Stretch) -> tuple[Judged, Judged]:
    return stretch.points[0], stretch.points[-1]


def _real_in(stretch: Stretch, real: Sequence[Judged]) -> Judged | None:
    cells = {point.cell for point in stretch.points}
    return next((each for each in real if each.cell in cells), None)


def _real_verdict(stretch: Stretch, real: Sequence[Judged]) -> Verdict | None:
    played = _real_in(stretch, real)
    return played.judgement.verdict if played else None


def _all_confirmed(stretches: Sequence[Stretch], real: Sequence[Judged]) -> bool:
    return {_real_verdict(each, real) for each in stretches if each.holds} == {"backed"}


def _verdict(profile: Profile, stretches: Sequence[Stretch], real: Sequence[Judged]) -> Verdict:
    points = [point for stretch in stretches for point in stretch.points]
    if any(each.judgement.verdict == "failed" for each in [*points, *real]):
        return "failed"
    if any(stretch.holds for stretch in stretches):
        verdicts = {_real_verdict(stretch, real) for stretch in stretches if stretch.holds}
        confirmed = "backed" in verdicts and "refuted" not in verdicts
        return "backed" if confirmed or not real else "inconclusive"
    # The lightest loads have too few tasks to say anything either way.
    needed = tasks_needed(profile.slo)
    telling = [each for each in [*points, *real] if each.cell.load == 1 or tasks_in(each) >= needed]
    refuted = any(each.judgement.verdict == "refuted" for each in points)
    hopeless = refuted and all(speaks_against(each.judgement) for each in telling)
    return "refuted" if hopeless else "inconclusive"


def _headline(
    scale: _Scale,
    stretches: Sequence[Stretch],
    holding: Sequence[Stretch],
    verdict: Verdict,
    real: Sequence[Judged],
) -> str:
    name = stretches[0].points[0].cell.setup.specs[0].full_name
    if not holding:
        return f"{name} {'holds' if verdict == 'refuted' else 'could be backed'} at no load."
    spans = ", and at ".join(f"{scale.span(stretch)} {scale.unit}" for stretch in holding)
    basis = "simulated"
    if _all_confirmed(stretches, real):
        basis += f", and spot-checked on the {real[0].runs[0].engine} engine"
    return f"{name} holds at {spans} ({basis})."


def _own_load(
    scale: _Scale, stretches: Sequence[Stretch], holding: Sequence[Stretch]
) -> Iterator[str]:
    for stretch in stretches:
        for point in (point for point in stretch.points if point.cell.load == 1):
            own = f"The profile's own load, {format_number(scale.amount(point))} {scale.unit},"
            if stretch in holding:
                room = stretch.points[-1].cell.load - 1
                yield f"{own} is inside a range, with room for {room:.0%} more."
            elif holding:
                yield f"{own} is outside."


def _breaks(scale: _Scale, stretches: Sequence[Stretch], vetoed: Set[float]) -> Iterator[str]:
    for point in breaking_points(stretches):
        verdict = point.judgement.verdict
        yield f"At {scale.at(point)} it is {verdict}: {reason(scale.profile, point, 2)}"
    if vetoed:
        yield (
            f"Left out as lucky: load {', '.join(f'{load:g}' for load in sorted(vetoed))}, where "
            "it is backed on this seed but misses the SLO on the next."
        )


def _open_ends(scale: _Scale, stretches: Sequence[Stretch]) -> Iterator[str]:
    """The edges that come from the search, and not from the pool."""
    first, last = stretches[0], stretches[-1]
    if first.holds:
        yield f"Nothing lighter than {scale.at(first.points[0])} was played."
    elif _state(scale.profile, first) == _TOO_FEW:
        yield (
            f"Up to {scale.at(first.points[-1])} nothing is refuted, but the runs have too few "
            "tasks to back the SLO. A longer profile would settle that."
        )
    if last.holds:
        yield f"It still holds at {scale.at(last.points[-1])}, the highest load that was played."


def _confirmation(
    scale: _Scale, stretches: Sequence[Stretch], real: Sequence[Judged]
) -> Iterator[str]:
    if not real:
        yield f"{SIMULATED}."
        return
    simulated = {point.cell: point for stretch in stretches for point in stretch.points}
    engine, agreed = real[0].runs[0].engine, []
    for played in real:
        point, verdict = simulated[played.cell], played.judgement.verdict
        if verdict == point.judgement.verdict:
            agreed.append(f"{scale.at(point)}: {verdict}")
            continue
        says = "disagrees" if verdict in ("backed", "refuted") else "did not settle it"
        yield (
            f"The {engine} engine {says} at {scale.at(point)}: {verdict}, where the simulation "
            f"says {point.judgement.verdict}. {reason(scale.profile, played)}"
            + (" So that range is left out." if verdict == "refuted" else "")
        )
    if agreed:
        yield f"The {engine} engine agrees at {'; '.join(agreed)}. The edges are simulated."


def _table(scale: _Scale, stretches: Sequence[Stretch], real: Sequence[Judged]) -> Table:
    rows = []
    for stretch in stretches:
        loads = " to ".join(dict.fromkeys(f"{end.cell.load:g}" for end in _ends(stretch)))
        row = [scale.span(stretch), loads, _state(scale.profile, stretch)]
        if played := _real_in(stretch, real):
            row.append(f"{played.judgement.verdict} at load {played.cell.load:g}")
        rows.append((*row, "")[: 4 if real else 3])
    header = (scale.unit, "load", "simulated", *(each.runs[0].engine for each in real[:1]))
    return Table(title="From near idle to past saturation", header=header, rows=tuple(rows))


def _state(profile: Profile, stretch: Stretch) -> str:
    judgements = [point.judgement for point in stretch.points]
    if stretch.holds:
        return "holds"
    if any(each.verdict == "refuted" for each in judgements):
        checks = (check for each in judgements for check in each.checks)
        missed = dict.fromkeys(check.clause.key for check in checks if check.status == "missed")
        return f"misses {', '.join(missed)}" if missed else "fails"
    if any(each.blocks & FALLING_BEHIND for each in judgements):
        return "falls behind"
    fewest = min(map(tasks_in, stretch.points))
    return _TOO_FEW if fewest < tasks_needed(profile.slo) else "not settled"
