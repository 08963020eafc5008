"""The workload in words."""

from collections.abc import Iterator, Sequence

from harness.spec.arrivals import Stage
from harness.spec.distributions import Distribution
from harness.spec.profile import Profile
from harness.spec.steps import Spawn, Step
from harness.spec.units import (
    format_count,
    format_duration,
    format_number,
    format_share,
    format_size,
)
from harness.wording.phrases import listed
from harness.workload.demand import task_demand

_MOST_LISTED = 8
_LARGEST_OF = {"burst": "in bursts of {}", "batch": "in batches of {}", "users": "from {} users"}


def describe(profile: Profile, *, external: bool) -> list[str]:
    """Sentences. Against a URL only the arrivals are played, so only they are told."""
    told = [f"Arrivals and task times are replayed from {profile.replay}."]
    if not profile.replay:
        told = [
            f"{f'“{kinds[0].name}” tasks' if kinds[0].arrivals else 'Tasks'} arrive "
            f"{_then([_stage(stage) for stage in stages], 'stage')}."
            for stages, kinds in profile.streams
        ]
    return (
        told if external else [*told, *_tasks(profile), *_service(profile), *_surroundings(profile)]
    )


def in_one_line(profile: Profile, loads: Sequence[float] = (1,), *, external: bool = False) -> str:
    """What was understood, so that a slip in a unit shows before anything is played."""
    parts = [_arrivals_in_brief(profile)]
    if profile.replicas.count > 1 and not external:
        parts[0] += ", to all replicas together"
    if profile.has_times and not external:
        parts.append(_task_in_brief(profile))
    if list(loads) != [1]:
        few = listed([f"{load:g}" for load in loads[:_MOST_LISTED]])
        span = few if len(loads) <= _MOST_LISTED else f"{min(loads):g} to {max(loads):g}"
        parts.append(f"the arrivals are scaled by {span}")
    return f"Workload {profile.source.name}: {'; '.join(parts)}."


def task_in_one_line(profile: Profile) -> str:
    """For a server, whose arrivals come from outside."""
    return f"Workload {profile.source.name}: a request is a task; {_task_in_brief(profile)}."


def _arrivals_in_brief(profile: Profile) -> str:
    stages, length = profile.stages, format_duration(profile.duration_s)
    if trace := profile.source.trace:
        return f"{format_count(len(trace.arrival_s), 'task')} replayed over {length}"
    if len(stages) == 1:
        return f"tasks arrive {_stage(stages[0])}"
    rates = [rate for each in stages for rate in (each.rate, each.to) if rate]
    ends = dict.fromkeys(f"{format_number(end(rates))}/s" for end in (min, max) if rates)
    forms = [f"at {' to '.join(ends)}"] if rates else []
    for key, words in _LARGEST_OF.items():
        if sizes := [size for each in stages if (size := getattr(each, key))]:
            forms.append(words.format(f"{'up to ' * (len(set(sizes)) > 1)}{max(sizes):,}"))
    forms += ["from a periodic job"] * any(each.periodic for each in stages)
    return f"tasks arrive {listed(forms)}, in {len(stages):,} stages over {length}"


def _task_in_brief(profile: Profile) -> str:
    if len(profile.steps) == 1 and (profile.steps[0].wait or profile.steps[0].cpu):
        return f"each {_step(profile.steps[0])}"
    means_s = [task_demand(profile, kinds).elapsed_s for _, kinds in profile.streams]
    ends = dict.fromkeys(format_duration(end(means_s)) for end in (min, max))
    # The slowest of several subtasks takes longer than their mean.
    bound = "at least" if any(step.spawn for step in profile.all_steps()) else "about"
    return f"a task takes {bound} {' to '.join(ends)} on average if nothing holds it up"


def _then(parts: Sequence[str], noun: str) -> str:
    rest = len(parts) - _MOST_LISTED
    more = [format_count(rest, f"more {noun}")] if rest > 0 else []
    return "; then ".join([*parts[:_MOST_LISTED], *more])


def _stage(stage: Stage) -> str:
    if stage.burst:
        words = f"in a burst of {stage.burst:,}"
    elif stage.batch:
        pace = "one every" if stage.every else "each followed by a pause of"
        gap = format_duration(stage.every or stage.delay or 0)
        words = f"in batches of {stage.batch:,}, {pace} {gap},"
        words += f" each within {format_duration(stage.deadline)}," if stage.deadline else ""
    elif stage.users:
        pause = f", pauses for {_time(stage.think)}" if stage.think else ""
        users = format_count(stage.users, "user")
        words = f"from {users} (each waits for its reply{pause} and sends again)"
    elif stage.periodic:
        words = f"every {format_duration(stage.periodic)} (unless the last is unfinished)"
    else:
        ramp = "" if stage.to is None else f" ramping to {format_number(stage.to)}/s"
        pattern = "evenly" if stage.pattern == "even" else "randomly"
        words = f"{pattern} at {format_number(stage.rate or 0)}/s{ramp}"
    words += f" for {format_duration(stage.length_s)}" if stage.length_s else ""
    words += f", with waits {stage.slower:g} times as long" if stage.slower != 1 else ""
    return words + (" (a warm-up, which is not measured)" if stage.warmup else "")


def _tasks(profile: Profile) -> Iterator[str]:
    if profile.steps:
        yield f"Each task {_steps(profile.steps)}."
    elif not profile.mix and not profile.replay:
        yield "Each task runs your own code."
    for kind in profile.mix:
        fails = f" Of these, {format_share(kind.fail)} throw." if kind.fail else ""
        which = (
            f"{format_share(kind.share)} are “{kind.name}”: each"
            if kind.share
            else f"Each “{kind.name}” task"
        )
        where = f" arrives at “{kind.pool}” and" if kind.pool else ""
        yield f"{which}{where} {_steps(kind.steps)}.{fails}"
    if profile.payload:
        yield f"A task holds {format_size(profile.payload)} from its submission to its end."
    if profile.fail:
        yield f"{format_share(profile.fail)} of the tasks throw at their end."


def _steps(steps: Sequence[Step]) -> str:
    return _then([_step(step) for step in steps], "step")


def _step(step: Step) -> str:
    if step.spawn:
        words = _spawn(step.spawn)
    elif step.wait:
        words = f"waits for {_time(step.wait)}"
    else:
        words = f"uses the CPU for {_time(step.cpu)}" if step.cpu else _steps(step.steps or [])
    if step.uses and step.steps:
        return f"holds one unit of “{step.uses}” while it {words}"
    return f"{words}, holding one unit of “{step.uses}”" if step.uses else words


def _spawn(spawn: Spawn) -> str:
    calls = [
        f"{format_count(call.count, 'subtask')} to "
        f"{f'“{call.pool}”' if call.pool else 'the same pool'} "
        f"({'each' if call.count > 1 else 'it'} {_steps(call.steps)})"
        for call in spawn.calls
    ]
    return f"submits {listed(calls)} and {'waits' if spawn.join else 'goes on without waiting'}"


def _time(time: Distribution) -> str:
    if time.exponential is not None:
        return f"a mean of {format_duration(time.exponential)} (exponential)"
    points = {f"p{rank:g}": format_duration(s) for rank, s in time.stated}
    if time.mean is not None:
        usual = f"a mean of {format_duration(time.mean)}"
    else:
        usual = f"a median of {points.pop('p50')}" if "p50" in points else ""
    rest = listed([f"{name} {length}" for name, length in points.items()]) if points else ""
    if usual:
        return f"{usual} ({rest})" if rest else usual
    return f"a time with {rest}" if rest else format_duration(time.fixed or 0)


def _service(profile: Profile) -> Iterator[str]:
    for name, entry in (*profile.pool_entries.items(), *profile.resources.items()):
        if entry.read_from:
            yield f"The numbers of “{name}” were read from {entry.read_from}."
    replicas = profile.replicas
    if replicas.count > 1:
        down = f", with {replicas.down} down" if replicas.down else ""
        surge = f" and {replicas.surge} more during a deployment" if replicas.surge else ""
        yield f"The traffic is shared among {replicas.count} replicas{down}{surge}."


def _surroundings(profile: Profile) -> Iterator[str]:
    for name, resource in profile.resources.items():
        words = f"“{name}” has {format_count(resource.size or 0, 'unit')}"
        words += (
            f", and all replicas together may have {resource.limit:,}" if resource.limit else ""
        )
        if resource.timeout is not None:
            words += f"; a task that waits over {format_duration(resource.timeout)} for one fails"
        yield f"{words}."
    if profile.cpus:
        yield f"CPU steps share {format_count(profile.cpus, 'core')}."
    if client := profile.client:
        again = f" and tries up to {format_count(client.retries, 'more time')}" * bool(
            client.retries
        )
        pause = f", pausing for {_time(client.backoff)}" if again and client.backoff else ""
        yield f"A caller gives up after {format_duration(client.timeout)}{again}{pause}."
    if outage := profile.outage:
        start, length = format_duration(outage.at), format_duration(outage.length_s)
        yield f"At {start} an outage begins: no wait ends for {length}."
    if shutdown := profile.shutdown:
        grace = f"gracefully, with {format_duration(shutdown.wait)} to finish"
        manner = "at once" if shutdown.mode == "now" else grace
        yield f"At {format_duration(shutdown.at)} the pool shuts down {manner}."
    if profile.memory_limit:
        yield f"The process may grow by {format_size(profile.memory_limit)} at most."
    if "callers" in profile.model_fields_set:
        yield f"Tasks are submitted by {format_count(profile.callers, 'thread')}."
