"""Findings from how a run ended: a deadlock, a cap, or tasks that were left over."""

from collections.abc import Iterator

import numpy as np

from harness.analysis.blocks import Blocks
from harness.analysis.findings import Code, Effect, Finding
from harness.analysis.nesting import Nesting
from harness.analysis.run import Metrics
from harness.engines.base import Caps
from harness.engines.codes import Stop
from harness.engines.tasks import Totals
from harness.spec.setup import Setup
from harness.workload.script import Script


def ending_metrics(totals: Totals) -> Metrics:
    if totals.stop != Stop.OUT_OF_MEMORY:
        return {}
    return {
        "out_of_memory_at_s": totals.stopped_s,
        "out_of_memory_queue": _at_stop(totals)["queued"],
    }


def ending_findings(
    script: Script, setup: Setup, totals: Totals, caps: Caps, unfinished: int
) -> Iterator[Finding]:
    if totals.stop == Stop.DEADLOCK:
        names = tuple(name for name, _ in setup.resources)
        blocked = {name: each.blocked for name, each in zip(names, totals.resources, strict=True)}
        figures = {"at_s": totals.stuck_s, "joining": totals.joining}
        figures |= {"blocked": sum(blocked.values()), "queued": _at_stop(totals)["queued"]}
        yield Finding(Code.DEADLOCK, "refutes", tuple(filter(blocked.get, names)), figures)
    elif totals.stop == Stop.OUT_OF_MEMORY:
        limit = {"limit_bytes": script.profile.memory_limit or 0}
        yield Finding(Code.OUT_OF_MEMORY, "refutes", figures=_at_stop(totals) | limit)
    elif totals.stop in (Stop.THREAD_CAP, Stop.MEMORY_CAP):
        yield _cap(setup, totals, caps)
    elif unfinished:
        figures = {"tasks": unfinished, "drain_s": script.drain_s}
        yield Finding(Code.UNFINISHED, "blocks", figures=figures)
    threads = sum(pool.peak_threads for pool in totals.pools)
    for (name, size), resource in zip(setup.resources, totals.resources, strict=False):
        # With fewer threads than units, some holder always gets the one more that it needs.
        can_stick = resource.timeouts and threads >= size
        if can_stick and Nesting(script.profile, script.program).can_deadlock(name):
            yield Finding(Code.BROKEN_DEADLOCK, "informs", (name,), {"timeouts": resource.timeouts})


def storm_findings(metrics: Metrics, blocks: Blocks | None) -> Iterator[Finding]:
    """Most of the work is for clients that have left, and they keep sending it again.

    A storm may break out late in a long run, so the measure is the time in which most is lost.
    """
    losses = [each for each in blocks.courses if each.clause.key == "loss"] if blocks else []
    stormy = np.mean(np.multiply(losses[0].hits, 2) > losses[0].totals) if losses else 0
    least = (stormy or 1) / 2
    is_retried = metrics.get("attempts", 0) > (1 + least) * metrics["offered"]
    if is_retried and metrics["wasted_work_rate"] > least:
        yield Finding(Code.RETRY_STORM, "informs")


def _at_stop(totals: Totals) -> dict[str, float]:
    timeline = totals.timeline
    queued, running = (float(each[:, -1].sum()) for each in (timeline.queued, timeline.active))
    return {"at_s": totals.stopped_s, "queued": queued, "running": running}


def _cap(setup: Setup, totals: Totals, caps: Caps) -> Finding:
    """The cap is ours, so it speaks only against a pool that has no bound of its own."""
    timeline, figures = totals.timeline, _at_stop(totals)
    if totals.stop == Stop.THREAD_CAP:
        code, levels = Code.THREAD_CAP, timeline.threads[:, -1]
        figures |= {"threads": sum(pool.peak_threads for pool in totals.pools), "cap": caps.threads}
        bounds = [pool.max for pool in setup.specs]
        if figures["threads"] < caps.threads:  # The machine's own limit came first.
            return Finding(code, "blocks", figures=figures)
    else:
        code, levels = Code.MEMORY_CAP, (timeline.active + timeline.queued)[:, -1]
        figures |= {"cap": caps.memory_bytes}
        bounds = [pool.max and pool.queue for pool in setup.specs]
    effect: Effect = "refutes" if len(levels) and bounds[levels.argmax()] is None else "blocks"
    return Finding(code, effect, figures=figures)
