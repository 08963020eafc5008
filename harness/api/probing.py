"""`probe`: how many tasks that never finish does a pool take in?"""

from dataclasses import dataclass
from typing import Unpack

from harness.api.options import EngineOptions, PoolSettings, make_engine, read_model, refuse_unknown
from harness.engines.base import Watch
from harness.engines.codes import Stop
from harness.errors import InputError, RunError
from harness.spec.pool import parse_pool
from harness.spec.service import PoolOptions
from harness.spec.setup import Setup
from harness.wording.refusals import refusal_text
from harness.wording.settings import idle_settings
from harness.workload.script import probe_script, without_units

MAX_PROBE_TASKS = 1_000_000


class ProbeOptions(EngineOptions, PoolSettings):
    pass


@dataclass(frozen=True)
class Probe:
    pool: str
    engine: str
    tasks: int
    accepted: int  # Held by the pool at the end: running or queued.
    rejected: int  # The policy fired.
    threads: int
    queued: int
    caller_ran: int
    discarded: int
    not_submitted: int  # Every caller was blocked, or a cap stopped the probe.
    notes: tuple[str, ...]


def probe(pool: str, tasks: int, **options: Unpack[ProbeOptions]) -> Probe:
    """Submits tasks that never finish, one at a time, and counts where they end up."""
    refuse_unknown(options, ProbeOptions.__annotations__)
    if not 1 <= tasks <= MAX_PROBE_TASKS:
        raise InputError(f"--tasks is {tasks}. Use a whole number from 1 to {MAX_PROBE_TASKS:,}.")
    spec, engine = read_model(PoolOptions, options).apply(parse_pool(pool)), make_engine(options)
    setup, script = without_units(Setup.of(spec)), probe_script(tasks)
    if refusal := engine.refusal(setup, script):
        raise InputError(refusal_text(engine.name, setup, refusal))
    engine.prepare()
    totals = engine.play(setup, script, Watch())
    if totals.stop == Stop.TIME:
        raise RunError("the probe ran out of time. Use fewer --tasks.")
    [counts], notes = totals.pools, list(idle_settings(spec))
    if totals.stop in (Stop.THREAD_CAP, Stop.MEMORY_CAP):
        cap = (
            "thread cap (--max-threads)"
            if totals.stop == Stop.THREAD_CAP
            else "memory cap (--max-memory)"
        )
        notes.append(f"The probe stopped at the {cap}; the pool itself would have taken more.")
    submitted, rejected = int(counts.submitted), int(counts.rejected)
    return Probe(
        pool=spec.label,
        engine=engine.name,
        tasks=tasks,
        accepted=submitted - rejected,
        rejected=rejected,
        threads=int(totals.timeline.threads[0, -1]),
        queued=int(totals.timeline.queued[0, -1]),
        caller_ran=rejected if spec.policy == "caller-runs" else 0,
        discarded=rejected if spec.policy in ("discard", "discard-oldest") else 0,
        not_submitted=tasks - submitted,
        notes=tuple(notes),
    )
