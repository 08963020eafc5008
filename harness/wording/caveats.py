"""What a result does not prove."""

from collections.abc import Iterator

from harness.results.model import Evidence
from harness.spec.units import format_duration

_ENGINE_LIMITS = {
    "sim": "Simulated figures come from a model of the pool, and its memory is an estimate. "
    "They do not show what a real scheduler or garbage collector would add.",
    "python": "Python threads followed the JDK's rules, but no JVM ran: thread start-up, memory "
    "and pauses differ there. Use --engine jvm for evidence about a Java service.",
    "jvm": "The executor was real, but its tasks were stand-ins that wait and burn CPU. Your own "
    "code's locks, allocation and garbage collection are not in these figures.",
    "service": "Your own service ran on this machine, beside the load generator. In production "
    "its CPU, its database and what it calls may be slower. Threads, queues and memory were "
    "sampled, so a short peak can be missing.",
}
_OWN_CODE = (
    "Your own code ran on this machine. In production its CPU and what it calls may be slower, "
    "and a limit that these runs did not reach is unseen."
)
_OVER_HTTP = "Latency is what the client saw, so it includes the client's own time and the network."


def caveats(evidence: Evidence) -> Iterator[str]:
    pools, manifest, profile = evidence.pools, evidence.manifest, evidence.profile
    yield "The verdict is for the workload described here. Other traffic can fare differently."
    if len({pool.cell.load for pool in pools}) > 1:
        yield "Loads between and beyond those played were not tried."
    else:
        yield (
            "Only one load was played. A pool can fail at a lighter load as well as at a heavier "
            "one, since it grows only under pressure: try others with --load."
        )
    for engine in dict.fromkeys(pool.engine for pool in pools):
        yield (
            _OWN_CODE if "task" in manifest.engine_facts else _ENGINE_LIMITS.get(engine, _OVER_HTTP)
        )
    is_modelled = (
        any(profile.all_steps()) and manifest.engine != "service" and manifest.kind != "load"
    )
    if all(pool.cell.pool is None for pool in pools):
        yield "The service's threads, queue and memory cannot be seen from outside."
    elif is_modelled and not profile.resources and not profile.uses_cpu:
        yield (
            "The tasks share no CPU and no resource such as a database, so more threads never "
            "slow each other here. In production they may."
        )
    if manifest.duration_s:
        length = f"A run lasted {format_duration(manifest.duration_s)}"
        if long_s := max((pool.long_run.continued_s for pool in pools if pool.long_run), default=0):
            length += f", and a simulated long run {format_duration(long_s)}"
        yield f"{length}: slow leaks and rarer events than that would not show."
    if not any(clause.kind == "percentile" for clause in manifest.slo):
        yield "The SLO has no limit on latency, so latency was not judged."
    if any(pool.lower_bounds for pool in pools):
        yield "Where tasks were left unfinished, the percentiles are lower bounds, marked ≥."
    if len({pool.name for pool in pools}) > 1:
        yield "Rows whose intervals overlap may not differ, and what is not listed was not judged."
