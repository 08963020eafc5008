"""Gathers the rows and the facts that the result of `capacity` keeps."""

from collections.abc import Iterator, Sequence, Set
from itertools import groupby
from statistics import fmean

from harness.analysis.judged import Judged
from harness.analysis.verdict import Verdict
from harness.results.answers import CapacityAnswer, State, Stretch, Unit
from harness.search.loads import traffic_at, unit_rate
from harness.search.ranges import Band, breaking_points
from harness.search.screening import speaks_against, tasks_in, tasks_needed
from harness.spec.profile import Profile


def capacity_answer(
    profile: Profile, bands: Sequence[Band], vetoed: Set[float], real: Sequence[Judged]
) -> tuple[list[Judged], CapacityAnswer]:
    points = [point for band in bands for point in band.points]
    rows, stretches, unit = [*points, *real], tuple(_stretches(bands, real)), _unit(profile)
    breaks = {point.cell for point in breaking_points(bands)}
    return rows, CapacityAnswer(
        kind="capacity",
        verdict=_verdict(profile, bands, real),
        holding_loads=tuple((s.low_load, s.high_load) for s in stretches if s.state == "holds"),
        stretches=stretches,
        unit=unit,
        amounts=tuple(round(_amount(profile, unit, row), 6) for row in rows),
        breaks=tuple(at for at, point in enumerate(points) if point.cell in breaks),
        real=tuple(range(len(points), len(rows))),
        vetoed=tuple(sorted(vetoed)),
        tasks_needed=tasks_needed(profile),
        scales=traffic_at(profile, 1) != traffic_at(profile, 1000),
    )


def _stretches(bands: Sequence[Band], real: Sequence[Judged]) -> Iterator[Stretch]:
    played: list[tuple[State, float]] = []
    for band in bands:
        # One real refutation puts a whole simulated range in doubt.
        holds = band.holds and _real_verdict(band, real) != "refuted"
        for point in band.points:
            misses = point.judgement.verdict == "refuted"
            played.append(
                ("holds" if holds else "misses" if misses else "undecided", point.cell.load)
            )
    for state, group in groupby(range(len(played)), lambda at: played[at][0]):
        rows = tuple(group)
        yield Stretch(
            state=state, low_load=played[rows[0]][1], high_load=played[rows[-1]][1], rows=rows
        )


def _unit(profile: Profile) -> Unit:
    """Where the service itself sets the pace, what a load scales says more than the rate."""
    stages = [stage for stage in profile.stages if not stage.warmup]
    if any(stage.users for stage in stages):
        return "users"
    if stages and all(stage.deadline for stage in stages):
        return "tasks a batch"
    return "tasks/s" if unit_rate(profile) or any(each.length_s for each in stages) else "tasks"


def _amount(profile: Profile, unit: Unit, point: Judged) -> float:
    load = point.cell.load
    if unit in ("users", "tasks a batch"):
        scaled = ([stage.scaled(load) for stage in stages] for stages, _ in profile.streams)
        sizes = ([s.users if unit == "users" else s.batch for s in stages] for stages in scaled)
        return sum(max(filter(None, each), default=0) for each in sizes)
    if rate := unit_rate(profile, load):
        return rate
    if unit == "tasks":
        serving = profile.serving(point.cell.setup)
        return fmean(run.metrics.get("offered", 0.0) for run in point.runs) * serving
    return fmean(run.metrics.get("offered_per_s", 0.0) for run in point.runs)


def _real_verdict(band: Band, real: Sequence[Judged]) -> Verdict | None:
    cells = {point.cell for point in band.points}
    return next((each.judgement.verdict for each in real if each.cell in cells), None)


def _verdict(profile: Profile, bands: Sequence[Band], real: Sequence[Judged]) -> Verdict:
    points = [point for band in bands for point in band.points]
    if any(each.judgement.verdict == "failed" for each in [*points, *real]):
        return "failed"
    if any(band.holds for band in bands):
        verdicts = {_real_verdict(band, real) for band in bands if band.holds}
        confirmed = "backed" in verdicts and "refuted" not in verdicts
        return "backed" if confirmed or not real else "inconclusive"
    # The lightest loads have too few tasks to say anything either way.
    needed = tasks_needed(profile)
    telling = [each for each in [*points, *real] if each.cell.load == 1 or tasks_in(each) >= needed]
    refuted = any(each.judgement.verdict == "refuted" for each in points)
    hopeless = refuted and all(speaks_against(each.judgement) for each in telling)
    return "refuted" if hopeless else "inconclusive"
