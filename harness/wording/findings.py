"""What each finding says, and what to do about it."""

from typing import NamedTuple

from harness.analysis.findings import Code, Finding
from harness.analysis.windows import Stretch
from harness.spec.setup import Setup
from harness.spec.units import format_duration, format_number, format_share, format_size
from harness.wording.checks import NOT_LASTING, check_name, measured, within
from harness.wording.phrases import capitalised, listed, pool_phrase, show_ms, whole


class Told(NamedTuple):
    text: str
    advice: str = ""


def tell(finding: Finding, setup: Setup) -> Told:
    text, advice = _TELLERS[finding.code](finding, setup)
    seen, runs = finding.seen_in
    is_fault = finding.effect != "informs" and finding.code != Code.NEAR_SATURATION
    if finding.long and finding.check is None and is_fault:
        text = f"{NOT_LASTING}. {text}"
    if seen < runs:
        text += f" (In {seen} of {runs} {'long runs' if finding.long else 'repeats'}.)"
    return Told(text, advice)


def _failed(finding: Finding, setup: Setup) -> Told:
    return Told(f"Repeat {finding.figures['repeat']:.0f} failed: {finding.subject[0]}")


def _deadlock(finding: Finding, setup: Setup) -> Told:
    figures, names = finding.figures, listed([f"`{name}`" for name in finding.subject], "or")
    waits = [f"{figures['blocked']:,.0f} for a unit of {names}"] if names else []
    waits += [f"{figures['joining']:,.0f} for subtasks"] if figures["joining"] else []
    kind, holding = "Starvation deadlock", "no thread is left to run those"
    advice = "Give the subtasks a pool of their own, with `pools` and `spawn: {pool: NAME}`."
    if names:
        kind, holding = "Resource deadlock", "every unit is held by a task that waits for more"
        advice = "Hold one unit at a time."
    return Told(
        f"{kind} after {format_duration(figures['at_s'])}: tasks wait for ever ({listed(waits)}), "
        f"and {holding}. {whole(figures['queued'], 'task')} stayed in the queue.",
        advice,
    )


def _broken_deadlock(finding: Finding, setup: Setup) -> Told:
    return Told(
        f"Tasks deadlock on `{finding.subject[0]}`: they hold its units while they wait for more. "
        f"Only its time-out breaks that, by failing {whole(finding.figures['timeouts'], 'task')}.",
        "Hold one unit at a time.",
    )


def _retry_storm(finding: Finding, setup: Setup) -> Told:
    return Told(
        "There is a retry storm: clients time out and send their tasks again, which keeps the "
        "backlog going."
    )


def _when(finding: Finding) -> str:
    figures = finding.figures
    return (
        f"after {format_duration(figures['at_s'])}, with {whole(figures['queued'], 'task')} queued "
        f"and {whole(figures['running'], 'task')} running"
    )


def _out_of_memory(finding: Finding, setup: Setup) -> Told:
    limit = finding.figures["limit_bytes"]
    return Told(
        f"It ran out of memory{f' ({format_size(limit)})' if limit else ''} {_when(finding)}."
    )


def _cap(finding: Finding, setup: Setup) -> Told:
    figures = finding.figures
    if finding.code == Code.MEMORY_CAP:
        option, reached = "--max-memory", "the memory cap"
    elif figures["threads"] < figures["cap"]:
        text = f"This machine refused to start another thread {_when(finding)}."
        return Told(text, "Raise its limits, or use --engine sim.")
    else:
        option, reached = "--max-threads", f"the thread cap ({figures['cap']:,.0f} threads)"
    text = f"poolproof stopped the run at {reached} {_when(finding)}."
    if finding.effect == "refutes":
        advice = f"Bound the pool, or raise {option} if your machines can take more."
        return Told(f"{text} Nothing in the pool limits its growth.", advice)
    return Told(text, f"Raise {option} to play it in full.")


def _unfinished(finding: Finding, setup: Setup) -> Told:
    return Told(
        f"{whole(finding.figures['tasks'], 'task')} had not ended "
        f"{format_duration(finding.figures['drain_s'])} after the last arrival. They count as "
        "lost, and the percentiles are only lower bounds.",
        "Raise `drain` to see them end.",
    )


def _over_budget(finding: Finding, setup: Setup) -> Told:
    size, replicas, limit = (int(finding.figures[key]) for key in ("size", "replicas", "limit"))
    surge = ", during a deployment," if replicas > setup.replicas else ""
    each = f"Each may have {limit // replicas}." if limit >= replicas else "Not even one each fits."
    return Told(
        f"`{finding.subject[0]}` is over its budget, whatever the traffic: "
        f"{whole(replicas, 'replica')} with {size:,} each{surge} can take {size * replicas:,}, and "
        f"the limit is {limit:,}. {each}"
    )


def _still_growing(finding: Finding, setup: Setup) -> Told:
    figures = finding.figures
    text = (
        f"The backlog was still growing when the {'long run' if finding.long else 'run'} ended: "
        f"latency rose from {show_ms(figures['first_ms'])} to {show_ms(figures['last_ms'])}."
    )
    if finding.subject:
        queue = f"The queue of {pool_phrase(setup, finding.subject[0])}"
        text += f" {queue} gains {format_number(figures['gain_per_s'])} tasks/s."
    if "exhausted_at_s" in figures:
        text += f" Memory would run out after about {format_duration(figures['exhausted_at_s'])}."
    elif "full_at_s" in figures:
        text += f" It would be full after about {format_duration(figures['full_at_s'])}."
    return Told(text, "If this load does not last, end the profile with enough calm to recover.")


def _near_saturation(finding: Finding, setup: Setup) -> Told:
    name = next(iter(finding.subject), None)
    part = (
        "the CPU"
        if name is None
        else pool_phrase(setup, name)
        if name in dict(setup.pools)
        else f"`{name}`"
    )
    if finding.long:
        return Told(f"The last load needs all that {part} can serve, so its backlog has no bound.")
    return Told(
        f"The last load keeps {part} {format_share(round(finding.figures['busy'], 2))} busy, and "
        "the simulator cannot play this executor to show that it lasts.",
        "Give it enough room to be at most 90% busy.",
    )


def _needs_cpus(finding: Finding, setup: Setup) -> Told:
    return Told(
        "It misses on one CPU core, and would hold with more. The profile does not say how many "
        "there are.",
        "Add the cores of one replica to the profile, as in `cpus: 2` or `cpus: 1500m`.",
    )


def _warm_up(finding: Finding, setup: Setup) -> Told:
    assert finding.check is not None
    clause = finding.check.clause
    return Told(
        f"The SLO was missed during the warm-up, which is not judged: {clause.name} was "
        f"{clause.show(finding.check.value)}. Expect the same after every restart."
    )


def _noise(finding: Finding, setup: Setup) -> Told:
    return Told(
        "The harness ran late or short of CPU, by enough to change the verdict "
        f"(lag p99 up to {show_ms(finding.figures['lag_ms'])}).",
        "Run it on a quieter machine, with a lower --jobs, or on a faster engine (jvm, sim).",
    )


def _undecided(finding: Finding, setup: Setup) -> Told:
    check, figures = finding.check, finding.figures
    if "needed" in figures:
        what = f"{check.clause}" if check else "a pool"
        text = f"{capitalised(whole(figures['tasks'], 'task'))} are too few to back {what}."
        return Told(text, f"It takes at least {figures['needed']:,.0f}: lengthen the profile.")
    if check is None:
        return Told("One repeat can refute a pool, but never back it.", "Use --repeats 5.")
    limit = check.clause.show(check.clause.limit)
    text = f"{check.clause.name} is {measured(check)}{within(check.window)}"
    text += f", so it may be on either side of the limit of {limit}."
    if check.window.stretch == Stretch.CONTINUATION:
        return Told(text, "It is too near the limit to last for sure: give it more room.")
    if "repeats" in figures:
        advice = (
            f"About {figures['repeats']:.0f} repeats should settle it, as would a longer profile."
        )
        return Told(text, advice)
    return Told(text, "It is at the edge of the limit: give it more room.")


def _no_data(finding: Finding, setup: Setup) -> Told:
    assert finding.check is not None
    return Told(
        f"{check_name(finding.check)} was {measured(finding.check)}.",
        "Give it tasks that complete: raise the rate, the stages' length or `drain`.",
    )


_TELLERS = {
    Code.FAILED: _failed,
    Code.DEADLOCK: _deadlock,
    Code.RETRY_STORM: _retry_storm,
    Code.BROKEN_DEADLOCK: _broken_deadlock,
    Code.OUT_OF_MEMORY: _out_of_memory,
    Code.THREAD_CAP: _cap,
    Code.MEMORY_CAP: _cap,
    Code.UNFINISHED: _unfinished,
    Code.OVER_BUDGET: _over_budget,
    Code.STILL_GROWING: _still_growing,
    Code.NEAR_SATURATION: _near_saturation,
    Code.NEEDS_CPUS: _needs_cpus,
    Code.WARM_UP: _warm_up,
    Code.NOISE: _noise,
    Code.CHANCE: _undecided,
    Code.FEW_TASKS: _undecided,
    Code.NO_DATA: _no_data,
}
