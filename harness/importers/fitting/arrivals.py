"""The stages that stand for a source's arrivals."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from harness.importers.fitting.stages import Stage, fit_stages
from harness.importers.logs.model import Log
from harness.importers.metrics.busiest import parts_to_play
from harness.importers.metrics.model import Metrics
from harness.importers.metrics.series import Rates
from harness.importers.samples import Floats
from harness.spec.units import format_duration

_FEW_STAGES, _MOST_STAGES = 60, 250


def stages_of(source: Log | Metrics) -> tuple[list[Stage], list[str]]:
    """Stages, and notes on what they miss."""
    if isinstance(source, Log):
        edge_s = max(1.0, (source.summary.p99_ms or 0) / 1000)
        return fit_stages(source.sorted_start_s, edge_s)
    assert source.rates
    parts = parts_to_play(source.rates, source.closer)
    step_s = float(parts[-1].edges_s[1] - parts[-1].edges_s[0])
    notes = [
        f"A rate averaged over {format_duration(step_s)} hides shorter bursts. Requests come at "
        "random at each rate, and no peak is averaged away. For headroom, check with --load 1.5."
    ]
    whole_s, played_s = (r.edges_s[-1] - r.edges_s[0] for r in (source.rates, parts[-1]))
    if played_s < 0.8 * whole_s:
        notes.append(
            f"Of these {format_duration(whole_s)}, the profile plays the busiest "
            f"{format_duration(played_s)}{_from(parts[-1])}"
            + f", led by the highest peak{_from(parts[0])}" * (len(parts) > 1)
            + ". --since and --until choose another time."
        )
    steps, tolerance = _steps(parts), 0.1
    stages = _merged(steps, 0 if len(steps) <= _FEW_STAGES else tolerance)
    while len(stages) > _MOST_STAGES and tolerance < 1:
        stages = _merged(steps, tolerance := 2 * tolerance)
    return stages, notes


def own_stages(starts_s: Floats, weight: float, end_s: float) -> list[Stage]:
    """For a sample of one kind of request, on the clock of a log that ends at `end_s`."""
    stages = scaled(fit_stages(starts_s, 0)[0], weight)
    before, after = Stage(0, stages[0].start_s), Stage(stages[-1].end_s, end_s - stages[-1].end_s)
    has_ended = after.length_s > max(1, 20 * end_s / starts_s.size)
    return [before] * (before.length_s > 0.001) + stages + [after] * has_ended


def _from(rates: Rates) -> str:
    if not 1e9 < rates.edges_s[0] < 1e10:
        return ""
    return f" from {datetime.fromtimestamp(rates.edges_s[0], UTC):%Y-%m-%d %H:%M} UTC"


def _steps(parts: Sequence[Rates]) -> list[Stage]:
    steps = [Stage(0.0)]
    for part in parts:
        length_s = float(part.edges_s[1] - part.edges_s[0])
        for rate in part.per_s.tolist():
            steps.append(Stage(steps[-1].end_s, length_s, rate, rate))
    # A pause at the end would pass for a load that had ended.
    while not steps[-1].rate:
        steps.pop()
    return steps[1:]


def _merged(steps: Sequence[Stage], tolerance: float) -> list[Stage]:
    """Neighbours that differ by no more than this share become one stage, at the highest rate."""
    stages, lowest = [steps[0]], steps[0].rate
    for step in steps[1:]:
        lowest, highest = min(lowest, step.rate), max(stages[-1].rate, step.rate)
        if lowest >= (1 - tolerance) * highest:
            length_s = step.end_s - stages[-1].start_s
            stages[-1] = replace(stages[-1], length_s=length_s, rate=highest, to=highest)
        else:
            stages, lowest = [*stages, step], step.rate
    return stages


def scaled(stages: Sequence[Stage], factor: float) -> list[Stage]:
    """The same stages, with this many times the requests."""
    return [
        replace(
            stage,
            rate=stage.rate * factor,
            to=stage.to * factor,
            burst=stage.burst and max(1, round(stage.burst * factor)),
        )
        for stage in stages
    ]
