"""What else a reader needs beside a verdict: what it rests on, and what the runs went through."""

import math
from collections.abc import Iterator

from harness.analysis.recovery import find_upset
from harness.results.model import PoolResult
from harness.spec.profile import Profile
from harness.spec.units import format_count, format_duration, format_number, format_share
from harness.wording.checks import figure
from harness.wording.phrases import show_ms, whole


def qualifiers(profile: Profile, result: PoolResult) -> list[str]:
    """Clauses for the verdict's own line: what was left unjudged, or had to be assumed."""
    setup, said = result.cell.setup, []
    if not any(check.clause.percentile for check in result.judgement.checks) and result.curve_ms:
        p99_ms = result.figures.get("latency_p99_ms", result.curve_ms.get(99, math.nan))
        p99 = "" if math.isnan(p99_ms) else f" (p99 is {show_ms(p99_ms)})"
        said.append(f"latency was not judged{p99}")
    if result.prose:  # Format 1 knew none of the rest.
        return said
    if profile.uses_cpu and setup.pools and setup.cpus is None:
        said.append("judged on one CPU core, since the profile has no `cpus`")
    if not profile.long_run:
        said.append("only the profile itself was judged (`long_run: 0s`)")
    return said


def assumptions(profile: Profile, result: PoolResult) -> Iterator[str]:
    setup = result.cell.setup
    if any(stage.loops for stage in profile.stages):
        yield (
            "This load is a closed loop: each user or consumer waits before it sends again, so the "
            "load falls as the service slows. Traffic that keeps coming would fare worse."
        )
    if any(pool.executor == "virtual" for pool in setup.specs):
        yield (
            "This assumes that virtual threads are never pinned. Before JDK 24, one that blocks "
            "inside `synchronized` holds on to its carrier thread."
        )
    if setup.replicas > 1 and setup.pools:
        serving = format_count(profile.serving(setup), "replica")
        down = f", with {profile.replicas.down} of {setup.replicas} down" * bool(
            profile.replicas.down
        )
        yield (
            f"The traffic is shared among {serving}{down}. Rates are the whole service's; threads, "
            "queues and counts are one replica's."
        )


def lasting(profile: Profile, result: PoolResult) -> Iterator[str]:
    """Of a backed setup: what its long run showed, or why it had none."""
    long_run = result.long_run
    if long_run is None:
        if profile.shutdown:
            yield "A profile with a shutdown has no long run."
        elif profile.long_run and result.engine == "service" and not profile.has_times:
            yield "It had no long run, since the profile has no `steps` for the simulator to play."
        elif profile.long_run:
            yield "The simulator cannot play this, so it had no long run."
    elif long_run.continued_s:
        figures = ", ".join(figure(each) for each in long_run.checks if each.value > 0)
        times = f", over {long_run.runs} runs" if long_run.runs > 1 else ""
        yield (
            "It lasts. In simulation it also held when the profile was played again, and then for "
            f"{format_duration(long_run.continued_s)} more at its last load{times}"
            f"{f' ({figures})' if figures else ''}."
        )
    else:
        yield (
            "In simulation it also held when the profile was played again, on the same threads. "
            "The profile ends in a burst or a pause, so it has no last load to go on with."
        )


def happenings(profile: Profile, result: PoolResult) -> Iterator[str]:
    figures = result.figures
    if (blocked := figures.get("peak_callers_blocked", 0)) > 0:
        yield (
            f"Caller-runs blocked up to {blocked:,.0f} of "
            f"{format_count(profile.callers, 'caller')} at once, for up to "
            f"{show_ms(figures['peak_caller_blocked_ms'])} each."
        )
    yield from _own_service(profile, figures)
    yield from _client(figures)
    yield from _upset(profile, figures)
    drained_s = figures.get("drained_after_s", 0.0)
    if drained_s > max(5.0, profile.duration_s) and not result.lower_bounds:
        yield f"The last task ended {format_duration(drained_s)} after the arrivals did."


def _own_service(profile: Profile, figures: dict[str, float]) -> Iterator[str]:
    if (requests := figures.get("warm_up_requests")) is None:
        return
    extra = figures["warm_up_extra_threads"]
    warmed = f"Each run started the service afresh, and warmed it with {whole(requests, 'request')}"
    if not requests:
        yield "Each run started the service afresh, with no warm-up."
    elif math.isnan(extra):
        yield f"{warmed}, one at a time. No metric shows whether that made a pool grow."
    elif extra:
        yield (
            f"{warmed}. That grew its pools {whole(extra, 'thread')} past core, so they were not "
            "cold. For cold pools on a cold JVM, add --warm-up 0s."
        )
    else:
        yield f"{warmed}, which grew no pool past core."
    if figures["unconfirmed_pools"]:
        yield (
            "Not all the pools are in the service's metrics, so nothing confirms that their "
            "settings took effect."
        )
    if profile.background:
        yield "A client cannot see work that nobody waits for, so only the long run judged that."


def _client(figures: dict[str, float]) -> Iterator[str]:
    attempts, wasted = figures.get("attempts", 0), figures.get("wasted_work_rate", math.nan)
    if wasted > 0.001 or attempts > figures.get("offered", math.inf):
        text = (
            f"Clients made {whole(attempts, 'attempt')} for {whole(figures['offered'], 'task')}, "
            f"and got {format_number(figures['goodput_per_s'])} answers a second in time."
        )
        if wasted > 0.001:
            text += f" {format_share(wasted)} of the work was done for clients that had left."
        yield text


def _upset(profile: Profile, figures: dict[str, float]) -> Iterator[str]:
    upset, saturated_s = find_upset(profile), figures.get("saturated_after_s", math.nan)
    was_behind = figures.get("backlog_before", 0) >= 0.5
    if upset is None or (math.isnan(saturated_s) and not was_behind):
        return
    recovery_s, name = figures.get("recovery_s", math.nan), upset.name
    if name == "spike" and recovery_s < 0.1 and not figures["rejection_rate"]:
        return  # It took that in its stride.
    text = f"Tasks were already waiting when the {name} began"
    if not was_behind:
        fate = "be rejected" if saturated_s == figures["full_after_s"] else "wait"
        text = f"Tasks began to {fate} {format_duration(saturated_s)} into the {name}"
    if (full_s := figures["full_after_s"]) > (0 if was_behind else saturated_s):
        text += f". The pool was full {format_duration(full_s)} into it"
    if (recovered := figures.get("recovered", math.nan)) == 1:
        text += f". The backlog was gone {format_duration(recovery_s)} after the {name}"
    elif recovered < 1:
        later = format_duration(profile.duration_s - upset.end_s)
        rarity = f" (in {format_share(1 - recovered)} of repeats)" if recovered else ""
        text += f". It had not recovered when the arrivals ended, {later} after it{rarity}"
    yield f"{text}."
