"""The self-check: what to play of a draft, and whether that gave back what was observed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from harness.importers.fitting.draft import Draft
from harness.importers.fitting.stages import Stage
from harness.importers.logs.model import Log
from harness.importers.observation import Observation
from harness.importers.samples import at_percentiles, percentile
from harness.spec.units import format_duration, format_share

PERCENTS = (50, 95, 99)
MOST_TASKS = 60_000
_WITHIN, _WITHIN_S, _WITHIN_LOSS = 0.15, 0.002, 0.01


@dataclass(frozen=True)
class Comparison:
    """One figure. Latencies are in seconds, and loss is a share."""

    name: str
    observed: float
    played: float  # The median of the runs.
    highest: float  # Of the runs.
    lowest: float
    agrees: bool

    def __str__(self) -> str:
        show = format_share if self.name == "loss" else format_duration
        is_wide = self.agrees and abs(self.played - self.observed) > _WITHIN * self.played > 0
        played = f"{show(self.lowest)} to {show(self.highest)}" if is_wide else show(self.played)
        return f"{self.name} {played} against {show(self.observed)} observed"


@dataclass(frozen=True)
class SelfCheck:
    comparisons: list[Comparison]

    @property
    def agrees(self) -> bool:
        return all(each.agrees for each in self.comparisons)

    def __str__(self) -> str:
        if self.agrees:
            *_, p99, loss = self.comparisons
            return f"On the simulator, this profile gives back what was observed: {p99}, {loss}."
        misses = [each for each in self.comparisons if not each.agrees]
        light = {each.name == "loss" for each in misses if each.played < each.observed}
        causes = {
            True: "If a pool rejected those requests, name it with --pool or --spring; if they "
            "threw, add `fail:`.",
            False: "Something slowed requests that the profile lacks, such as a pause or a lock.",
        }
        verdict = (
            "lighter than the truth, so it may back too small a pool"
            if light
            else "heavier than the truth"
        )
        advice = " ".join(causes[cause] for cause in sorted(light)) or (
            "Its task times may hold queueing, or the users may have waited for replies."
        )
        return (
            f"This profile does not give back what was observed. On the simulator it has "
            f"{', and '.join(map(str, misses))}. It is {verdict}. {advice}"
        )


@dataclass(frozen=True)
class Rehearsal:
    draft: Draft  # Short enough to play at once.
    latencies_s: Mapping[int, tuple[float, float, float]]  # At least, about, and at most.
    loss: float

    @property
    def repeats(self) -> int:
        return 9 if _tasks(self.draft.stages) < MOST_TASKS / 2 else 5

    def judge(self, runs: Sequence[Mapping[str, float]]) -> SelfCheck:
        """The observed run is one draw of chance, so it need only lie among the played ones."""
        found = []
        for percent, (low_s, about_s, high_s) in self.latencies_s.items():
            # A run that completed nothing has no latency.
            played_ms = (run[f"latency_p{percent}_ms"] for run in runs)
            played_s = [np.inf if np.isnan(ms) else ms / 1000 for ms in played_ms]
            reaches = max(played_s) * (1 + _WITHIN) + _WITHIN_S >= low_s
            stays = min(played_s) <= high_s * (1 + _WITHIN) + _WITHIN_S
            found.append(Comparison(f"p{percent}", about_s, *_spread(played_s), reaches and stays))
        losses = np.nan_to_num([run["loss_rate"] for run in runs]).tolist()
        slack = max(_WITHIN_LOSS, _WITHIN * self.loss)
        agrees = min(losses) - slack <= self.loss <= max(losses) + slack
        return SelfCheck([*found, Comparison("loss", self.loss, *_spread(losses), agrees)])


def _spread(values: Sequence[float]) -> tuple[float, float, float]:
    return median(values), max(values), min(values)


def plan_rehearsal(draft: Draft, observation: Observation) -> Rehearsal | None:
    """None if the source has no percentiles to give back."""
    source, timer = observation.evidence.arrivals, observation.timer
    if not observation.tasks or (timer and not timer.shares):
        return None
    if isinstance(source, Log) and not source.reading.untimed:
        return _of_log(draft, source)
    if timer is None:
        return None
    latencies_s = {}
    for percent in PERCENTS:
        (low_s, high_s), about_s = timer.bounds_s(percent), percentile(timer.times_s, percent)
        latencies_s[percent] = (low_s, about_s, about_s if high_s == np.inf else high_s)
    # Every stage is shortened alike, so that each rate keeps its share of the requests.
    factor = min(1.0, MOST_TASKS * draft.replicas / _tasks(draft.stages))
    stages = [replace(stage, length_s=stage.length_s * factor) for stage in draft.stages]
    requests = [kind for kind in draft.kinds if not kind.stages]
    loss = observation.failed / observation.tasks
    return Rehearsal(replace(draft, kinds=requests, stages=stages), latencies_s, loss)


def _of_log(draft: Draft, log: Log) -> Rehearsal:
    took_s, failed = log.took_s, log.failed
    if took_s.size > MOST_TASKS:
        from_s, to_s = _worst_stretch(log)
        inside = (log.start_s >= from_s) & (log.start_s <= to_s)
        took_s, failed = took_s[inside], failed[inside]
        kinds = [replace(kind, stages=_cut(kind.stages, from_s, to_s)) for kind in draft.kinds]
        kinds = [
            new
            for new, old in zip(kinds, draft.kinds, strict=True)
            if _tasks(new.stages) or not old.stages
        ]
        draft = replace(draft, stages=_cut(draft.stages, from_s, to_s), kinds=kinds)
    # A request that failed late is in the profile's tail, where it completes.
    usual_s = np.median(took_s[~failed]) if not failed.all() else 0
    is_quick = failed & (took_s < usual_s)
    times_s = np.sort(took_s[~is_quick])
    latencies_s = {}
    for percent in PERCENTS:
        # Where queueing sets in, times leap from one rank to the next, so ranks have slack too.
        slack = (100 - percent) / 15
        low_s, about_s, high_s = at_percentiles(
            times_s, [percent - slack, percent, percent + slack]
        ).tolist()
        latencies_s[percent] = (low_s, about_s, high_s)
    return Rehearsal(draft, latencies_s, float(failed.mean()))


def _worst_stretch(log: Log) -> tuple[float, float]:
    """From the last calm moment before the slowest one, so that no backlog is carried in."""
    order = log.sample[np.argsort(log.start_s[log.sample])]
    windows = np.array_split(order, min(200, order.size))
    medians_s = np.array([np.median(log.took_s[window]) for window in windows])
    worst = int(medians_s.argmax())
    calm = np.flatnonzero(medians_s[: worst + 1] <= 1.2 * np.percentile(medians_s, 10))
    length = max(1, order.size * MOST_TASKS // log.start_s.size)
    first = max(0, min(order.size * int(calm.max(initial=0)) // len(windows), order.size - length))
    return float(log.start_s[order[first]]), float(log.start_s[order[first + length - 1]])


def _cut(stages: Sequence[Stage], from_s: float, to_s: float) -> list[Stage]:
    spans = ((stage, max(stage.start_s, from_s), min(stage.end_s, to_s)) for stage in stages)
    return [
        stage if stage.burst else stage.part(a, b)
        for stage, a, b in spans
        if (b - a > -0.01 if stage.burst else b - a > 1e-6)
    ]


def _tasks(stages: Sequence[Stage]) -> float:
    return sum(stage.burst + stage.length_s * (stage.rate + stage.to) / 2 for stage in stages)
