"""Checks that span several keys of a profile."""

from collections.abc import Iterator

from harness.spec import limits
from harness.spec.arrivals import Stage
from harness.spec.fields import suggest
from harness.spec.profile import Profile
from harness.spec.steps import Path, Spawn, Step, walk
from harness.spec.units import format_duration, format_share

Problem = tuple[Path, str]


def inconsistencies(profile: Profile, needs_steps: bool) -> Iterator[Problem]:
    yield from _service(profile)
    if profile.replay is not None:
        for key in ("arrivals", "steps", "mix"):
            if getattr(profile, key):
                yield (key,), "replay already stands for arrivals and steps. Remove one of the two."
        return
    yield from _arrivals(profile)
    if needs_steps and not profile.mix and not profile.steps:
        yield ("steps",), "missing. Say what a task does, as in `steps: [{wait: 80ms}]`."
    yield from _kinds(profile)
    yield from _sizes(profile)


def _service(profile: Profile) -> Iterator[Problem]:
    if profile.pool and profile.pools:
        yield ("pool",), "pools stands for pool. Move this pool into `pools`, under a name."
    for name in profile.resources.keys() & profile.pools.keys():
        yield ("resources", name), "a pool has this name too. Give each its own."
    for key in ("drain", "long_run"):
        if (getattr(profile, key) or 0) > limits.MAX_RUN_S:
            yield (key,), f"this is over {format_duration(limits.MAX_RUN_S)}. Shorten it."


def _arrivals(profile: Profile) -> Iterator[Problem]:
    if any(not kind.arrivals for kind in profile.kinds):
        yield from _stages(profile.arrivals, ("arrivals",))
    elif profile.arrivals:
        yield (
            ("arrivals",),
            "every kind has arrivals of its own. Remove these, or give one a share.",
        )
    for index, kind in enumerate(profile.mix):
        if kind.arrivals:
            yield from _stages(kind.arrivals, ("mix", index, "arrivals"))


def _stages(stages: list[Stage], place: Path) -> Iterator[Problem]:
    if not stages:
        yield place, "missing. Add a stage, as in `arrivals: [{rate: 60/s, for: 10s}]`."
    elif not any(stage.has_tasks and not stage.warmup for stage in stages):
        yield place, "no task would be measured. Add arrivals that are not a warm-up."
    if sum(stage.length_s for stage in stages) > limits.MAX_RUN_S:
        yield place, f"this lasts over {format_duration(limits.MAX_RUN_S)}. Shorten it."


def _kinds(profile: Profile) -> Iterator[Problem]:
    if profile.mix and profile.steps:
        yield ("mix",), "mix stands for steps. Move the steps into a kind of the mix."
    shares = [kind.share for kind in profile.kinds if not kind.arrivals]
    if shares and abs(sum(shares) - 1) > 0.0015:
        total = format_share(sum(shares))
        yield ("mix",), f"the shares add up to {total}. Make them add up to 100%."
    names = [kind.name for kind in profile.kinds]
    for index, kind in enumerate(profile.kinds):
        place: Path = ("mix", index) if profile.mix else ()
        if kind.name in names[:index]:
            yield (*place, "name"), "another kind has this name. Give each its own."
        yield from _known_pool(profile, kind.pool, place)
        yield from _steps(profile, kind.steps, (*place, "steps"))


def _steps(profile: Profile, steps: list[Step], place: Path) -> Iterator[Problem]:
    if _count(steps) > limits.MAX_STEPS_PER_TASK:
        yield place, f"over {limits.MAX_STEPS_PER_TASK:,} steps, with the subtasks'. Spawn fewer."
    for path, step in walk(steps, place):
        if path.count("steps") > limits.MAX_STEP_DEPTH:
            yield path, f"steps nest more than {limits.MAX_STEP_DEPTH} deep. Flatten them."
            return
        if step.uses is not None and step.uses not in profile.resources:
            fix = f"Declare it, as in `resources: {{{step.uses}: 10}}`."
            fix = suggest(step.uses, profile.resources) if profile.resources else fix
            yield (*path, "uses"), f"there is no resource {step.uses!r}. {fix}"
        if step.spawn:
            yield from _spawn(profile, step.spawn, (*path, "spawn"))


def _spawn(profile: Profile, spawn: Spawn, place: Path) -> Iterator[Problem]:
    yield from _known_pool(profile, spawn.pool, place)
    for index, call in enumerate(spawn.tasks or []):
        yield from _known_pool(profile, call.pool, (*place, "tasks", index))
    if spawn.join:
        return
    taken = any(kind.name == spawn.title for kind in profile.kinds)
    if taken or profile.background[spawn.title].slo != spawn.slo:
        yield (*place, "name"), f"other work is called {spawn.title!r}. Give this its own `name`."


def _known_pool(profile: Profile, name: str | None, place: Path) -> Iterator[Problem]:
    if name is not None and name not in profile.pools:
        fix = f"Name the pools, as in `pools: {{web: tomcat, {name}: 10/50/200}}`."
        fix = suggest(name, profile.pools) if profile.pools else fix
        yield (*place, "pool"), f"there is no pool {name!r}. {fix}"


def _sizes(profile: Profile) -> Iterator[Problem]:
    steps = list(profile.all_steps())
    spawned = sum(call.count for step in steps if step.spawn for call in step.spawn.calls)
    times = [*(step.wait or step.cpu for step in steps), *(each.think for each in profile.stages)]
    random = {repr(time) for time in times if time and time.fixed is None}
    for count, limit, what in (
        (len(profile.stages), limits.MAX_STAGES, "stages"),
        (len(steps) + spawned, limits.MAX_STEPS_WRITTEN, "steps and subtasks"),
        (len(random), limits.MAX_DISTRIBUTIONS, "different random durations"),
        (len(profile.background), limits.MAX_KINDS, "kinds of work that nobody waits for"),
    ):
        if count > limit:
            place = "mix" if profile.mix else "steps"
            yield (place,), f"the profile has {count:,} {what}, over {limit:,}. Merge some."


def _count(steps: list[Step]) -> int:
    calls = [call for step in steps if step.spawn for call in step.spawn.calls]
    spawned = sum(call.count * _count(call.steps) for call in calls)
    return len(steps) + spawned + sum(_count(step.steps or []) for step in steps)
