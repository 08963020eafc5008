"""Why a limit was broken."""

import math
from collections.abc import Iterator
from itertools import pairwise

from harness.analysis.causes import Cause, Spot, Where
from harness.engines.tasks import Part
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.spec.units import format_count, format_duration, format_share
from harness.wording.checks import miss
from harness.wording.phrases import capitalised, listed, pool_phrase, show_ms, whole

_FATES = {
    "aborted": "were rejected",
    "discarded": "were discarded with no error",
    "failed": "failed",
    "timed_out": "timed out",
    "abandoned": "were accepted and then abandoned by the shutdown",
    "unfinished": "never finished",
}
_PARTS = {
    Part.WORK: "own work",
    Part.OUTAGE: "outage",
    Part.CPU: "waiting for CPU",
    Part.CALLER: "waiting to be submitted",
    Part.RETRY: "earlier attempts",
}


def part_names(setup: Setup) -> list[str]:
    """For each of a `Breakdown`'s `spent_ms`."""
    queues = [f"queue of {name}" if len(setup.pools) > 1 else "queue" for name, _ in setup.pools]
    return [*_PARTS.values(), *queues, *(f"waiting for {name}" for name, _ in setup.resources)]


def explain_cause(profile: Profile, setup: Setup, cause: Cause) -> Iterator[str]:
    """The miss, where its tasks were held up or lost, and what is behind that."""
    check, first = cause.check, cause.trail[0]
    if check.clause.percentile and cause.breakdown:
        yield _slowness(setup, cause)
    else:
        yield f"{miss(check)}{_fates(cause) if check.clause.key == 'loss' else ''}."
        yield from _loss(profile, setup, cause)
    for outer, inner in pairwise(cause.trail):
        if outer.where in (Where.POOL, Where.RESOURCE):
            holders = "Its threads" if outer.where == Where.POOL else "Its holders"
            yield f"That is a symptom. {holders} are themselves waiting {_waiting(setup, inner)}."
        else:
            yield f"Behind that, tasks are waiting {_waiting(setup, inner)}."
    if len(cause.trail) > 1 or first.where in (Where.RESOURCE, Where.CPU):
        yield from _bottleneck(setup, cause)
    if first.where == Where.POOL and len(cause.trail) == 1 and check.clause.percentile:
        yield from _growth(setup, cause)


def _slowness(setup: Setup, cause: Cause) -> str:
    check, first, breakdown = cause.check, cause.trail[0], cause.breakdown
    assert breakdown is not None
    if first.where == Where.WORK:
        hopeless = ", and no pool can meet that" if check.status == "missed" else ""
        own = f"the tasks' own work has a {check.clause.key} of {show_ms(breakdown.work_ms)}"
        return f"{miss(check)}{hopeless}: {own}."
    why = (
        f": {_why_queued(setup, cause, first)}"
        if first.where == Where.POOL and len(cause.trail) == 1
        else ""
    )
    if check.window:  # The breakdown is of whole runs, so its proportions do not apply.
        return f"{miss(check)}. The slow tasks wait {_waiting(setup, first)}{why}."
    spent = show_ms(cause.spent_share * check.value)
    where = _waiting(setup, first, "waiting ")
    return f"{miss(check)}. A task that slow spends {spent} {where}{why}."


def _waiting(setup: Setup, spot: Spot, verb: str = "") -> str:
    if spot.where == Where.POOL:
        return f"in the queue of `{spot.name}`" if len(setup.pools) > 1 else "in the queue"
    if spot.where == Where.RETRIES:
        return f"{'on' if verb else 'through'} earlier attempts that timed out or were rejected"
    return verb + {
        Where.RESOURCE: f"for `{spot.name}`",
        Where.CPU: "for a CPU core",
        Where.OUTAGE: "for the outage to end",
        Where.CALLERS: "for a caller, since caller-runs had blocked them all",
    }.get(spot.where, "for their own work")


def _why_queued(setup: Setup, cause: Cause, spot: Spot) -> str:
    at = [name for name, _ in setup.pools].index(spot.name)
    pool = setup.specs[at]
    low, high = cause.breakdown.threads[at] if cause.breakdown else (pool.most_threads,) * 2
    if not cause.breakdown and cause.check.clause.percentile:
        high = cause.parts[spot.name]["peak_threads"]
        low = min(pool.threads_before_queueing, high)
    if low >= (pool.max or math.inf):
        return "its one thread was busy" if low == 1 else f"all {low:,.0f} threads were busy"
    if pool.queue == 0 or pool.growth == "threads-first":
        return (
            f"all {pool.max:,} threads were busy"
            if high >= (pool.max or math.inf)
            else "threads were slow to start or to wake"
        )
    had = f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"
    most = "an unbounded number of" if pool.max is None else f"its {pool.max:,}"
    never = ", which an unbounded queue never is" if pool.queue is None else ""
    return (
        f"the pool had only {had} of {most} threads then, because it grows only when the queue is "
        f"full{never}"
    )


def _growth(setup: Setup, cause: Cause) -> Iterator[str]:
    name, breakdown = cause.root.name, cause.breakdown
    pool, figures = dict(setup.pools)[name], cause.parts[name]
    grew = figures["peak_threads"] > pool.threads_before_queueing
    if (
        not breakdown
        or not grew
        or figures["rejection_rate"] > 0.01
        or breakdown.while_growing < 0.8
    ):
        return
    after = ""
    if not math.isnan(breakdown.grown_ms):
        after = f" Once it had grown, {cause.check.clause.key} was {show_ms(breakdown.grown_ms)}."
    yield (
        f"The harm came while the pool was growing from its core of {pool.core}, as it does after "
        f"every restart and quiet spell.{after}"
    )


def _fates(cause: Cause) -> str:
    if cause.trail[0].where == Where.OVERLAP:
        return ". The lost tasks are firings that were skipped"
    if len(cause.fates) == 1:
        return f". The lost tasks {_FATES[next(iter(cause.fates))]}"
    shares = [f"{format_share(share)} {_FATES[fate]}" for fate, share in cause.fates.items()]
    return f". Of the lost tasks, {listed(shares)}" if shares else ""


def _loss(profile: Profile, setup: Setup, cause: Cause) -> Iterator[str]:
    first, deadlines = cause.trail[0], [each.deadline for each in profile.stages if each.deadline]
    if "timed_out" in cause.fates and deadlines and not profile.client:
        yield f"A batch outlasts its deadline of {format_duration(min(deadlines))}."
    if first.where == Where.POOL and cause.parts[first.name]["rejected"]:
        yield _fullness(setup, cause)
    elif first.where == Where.RESOURCE and cause.parts[first.name]["timeouts"]:
        timeout = format_duration(profile.resources[first.name].timeout or 0)
        yield f"They waited over {timeout} for `{first.name}`."
    elif first.where == Where.OVERLAP:
        yield "A periodic job never overlaps itself, and its last firing had not ended."
        if len(cause.trail) == 1:
            yield "The job takes longer than its period. Nothing piles up."
    elif first.where == Where.THROWS:
        stated = ", as the profile's `fail` says" if profile.steps or profile.mix else ""
        yield f"Those tasks throw{stated}, and no pool can change that."
    elif first.where == Where.WORK:
        yield "The tasks' own work takes too long, and no pool can change that."
    elif first.where != Where.SHUTDOWN:
        why = (
            f": {_why_queued(setup, cause, first)}"
            if first.where == Where.POOL and len(cause.trail) == 1
            else ""
        )
        yield f"Tasks wait {_waiting(setup, first)}{why}."


def _fullness(setup: Setup, cause: Cause) -> str:
    name = cause.trail[0].name
    pool, figures, phrase = dict(setup.pools)[name], cause.parts[name], pool_phrase(setup, name)
    slots = format_count(pool.queue or 0, "queue slot")
    if math.isnan(figures["rejected_while_idle"]):  # Scrapes are too far apart to tell.
        busy = whole(figures["busy_threads"], "thread")
        return f"{capitalised(phrase)} had no room for them. On average the work keeps {busy} busy."
    if figures["rejected_while_idle"] > figures["rejected"] / 2:
        return (
            f"Most rejections came while {phrase} had idle threads: a task reaches an idle thread "
            f"through the queue, and a burst fills {slots} before they wake."
        )
    threads = "its one thread" if pool.max == 1 else f"all {pool.max or 0:,} threads"
    text = f"{capitalised(phrase)} was full: tasks had taken {threads}"
    text += f" and {slots}" if pool.queue else ""
    accepted = 1 - figures["rejection_rate"]
    if len(cause.trail) == 1 and figures["busy_rate"] < 0.9 * accepted:
        needed = whole(figures["busy_threads"] / accepted, "thread")
        text += f". On average the work needs {needed}, so it is the peaks that overflow"
    return f"{text}."


def _bottleneck(setup: Setup, cause: Cause) -> Iterator[str]:
    root = cause.root
    if root.where == Where.RESOURCE:
        figures, size = cause.parts[root.name], dict(setup.resources)[root.name]
        units = "its only unit" if size == 1 else f"one of its {format_count(size, 'unit')}"
        yield (
            f"The bottleneck is `{root.name}`: a task waits {show_ms(figures['wait_mean_ms'])} on "
            f"average for {units}."
        )
    elif root.where == Where.CPU:
        yield f"The bottleneck is the CPU: the threads share {format_count(setup.cores, 'core')}."
    elif root.where == Where.POOL:
        why = _why_queued(setup, cause, root)
        yield f"The bottleneck is {pool_phrase(setup, root.name)}: {why}."
