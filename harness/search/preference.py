"""Which of the fixes that work is the best: the one that removes the cause."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

from harness.analysis.causes import Cause, Where
from harness.analysis.findings import Code
from harness.analysis.fixes import Knob, Setting
from harness.analysis.judged import Judged
from harness.analysis.nesting import Nesting
from harness.analysis.saturation import busiest
from harness.engines.tasks import Part
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.workload.demand import task_demand
from harness.workload.program import compile_program
from harness.workload.script import write_script

_CHEAPEST_FIRST: tuple[Knob, ...] = (
    "queue",
    "core",
    "max",
    "threads",
    "resource",
    "cpus",
    "replicas",
)
_THREADS: tuple[Knob, ...] = ("core", "max", "threads")


def preferred(profile: Profile, judged: Judged) -> Callable[[Setting], tuple[int, int]]:
    """A key by which to sort settings, from the best."""
    apt = list(dict.fromkeys(_apt(profile, judged)))
    return lambda setting: (
        apt.index(setting) if setting in apt else len(apt),
        _CHEAPEST_FIRST.index(setting.knob),
    )


def _apt(profile: Profile, judged: Judged) -> Iterator[Setting]:
    setup, findings = judged.cell.setup, judged.judgement.findings
    for finding in findings:
        if finding.code == Code.NEEDS_CPUS:
            yield Setting("cpus")
        if finding.code in (Code.OVER_BUDGET, Code.DEADLOCK, Code.BROKEN_DEADLOCK):
            larger = finding.code != Code.OVER_BUDGET
            yield from (Setting("resource", name, larger) for name in finding.subject)
        if finding.code == Code.DEADLOCK and not finding.subject:
            nesting = Nesting(profile, compile_program(profile))
            for name in filter(nesting.can_deadlock, profile.pool_names):
                yield from (_of_pool(setup, name, knob) for knob in _THREADS)
    for cause in judged.causes(profile):
        if cause.root.where == Where.RESOURCE:
            yield Setting("resource", cause.root.name)
        elif cause.root.where == Where.CPU:
            yield Setting("cpus")
        elif cause.root.where == Where.POOL:
            yield from _for_pool(profile, judged, cause)
    script = write_script(profile, 0, 0, judged.cell.load, profile.serving(setup))
    place, _ = busiest(script, setup)
    if isinstance(place, Part):
        yield Setting("cpus")
    elif place in profile.resources:
        yield Setting("resource", place)
    else:
        yield from (_of_pool(setup, place, knob) for knob in _THREADS)


def _for_pool(profile: Profile, judged: Judged, cause: Cause) -> Iterator[Setting]:
    setup, name = judged.cell.setup, cause.root.name
    pool, figures = dict(setup.pools)[name], cause.parts[name]
    core, *grown = (_of_pool(setup, name, knob) for knob in _THREADS)
    limits_ms = [each.limit for each in profile.clauses if each.percentile]
    bearable_ms = min([*limits_ms, profile.client.timeout * 1000 if profile.client else math.inf])
    # A queue is too long if even all the threads could not work it off in time.
    queue = math.inf if pool.queue is None else pool.queue
    if pool.max is not None and queue * figures["held_mean_ms"] / pool.max > bearable_ms:
        yield _of_pool(setup, name, "queue", larger=False)
    if cause.check.clause.kind != "share" or not figures["rejected"]:
        yield from (core, *grown)
        return
    # It was full. A queue is for chance peaks and bursts, and threads are for a load that stays.
    hands_off = pool.queue == 0 and pool.core != pool.max
    if hands_off or _most_needed(profile, judged, name) >= pool.most_threads:
        yield from grown
    yield from (_of_pool(setup, name, "queue"), *grown, core)


def _most_needed(profile: Profile, judged: Judged, name: str) -> float:
    """The threads of a pool that the busiest stage of each stream keeps busy, all together."""
    cell, by_stream = judged.cell, defaultdict[int, float](float)
    for span in write_script(profile, 0, 0, cell.load, profile.serving(cell.setup)).spans:
        stage = span.stage
        held_s = task_demand(profile, profile.streams[span.stream][1], stage.slower).held_s[name]
        needed = max(stage.rate or 0, stage.closing_rate) * span.part * held_s
        by_stream[span.stream] = max(by_stream[span.stream], needed)
    return sum(by_stream.values())


def _of_pool(setup: Setup, name: str, knob: Knob, *, larger: bool = True) -> Setting:
    return Setting(knob, name if len(setup.pools) > 1 else "", larger)
