"""What is wrong with a pool at any load."""

from collections.abc import Iterator

from harness.importers.spring.model import ASSUMED, UNBOUNDED, Finding, Pool, size_text


def review(pool: Pool) -> list[Finding]:
    """All findings on a pool. Settings that virtual threads replace need not be known."""
    problems = [setting.problem for setting in pool.settings.values() if setting.problem]
    if pool.virtual:
        return [*pool.findings, *(each for each in problems if each.level == "error")]
    found = [*pool.findings, *problems, *_refusals(pool), *_traps(pool), *_assumptions(pool)]
    return list(dict.fromkeys(found))


def _refusals(pool: Pool) -> Iterator[Finding]:
    for name, setting, lowest in (
        ("core", pool.core, 0),
        ("max", pool.max, 1),
        ("queue", pool.queue, 0),
        ("keep-alive", pool.keep_alive_s, 0),
    ):
        if setting.value is not None and setting.value < lowest:
            yield _refusal(f"{setting.origin}: {name} is below {lowest}", "Raise it.")
    core, most = pool.core.value, pool.max.value
    if core is not None and most is not None and most < core:
        yield _refusal(
            f"{pool.max.origin}: max is {size_text(most)}, below core ({size_text(core)}, "
            f"{pool.core.origin})",
            "Raise max, or set a lower core.",
        )
    if pool.keep_alive_s.value == 0 and pool.core_timeout.value:
        yield _refusal(
            f"{pool.keep_alive_s.origin}: keep-alive is 0 s while core threads may time out",
            "Write it with a unit, like 60s.",
        )


def _refusal(fault: str, fix: str) -> Finding:
    return Finding("error", f"{fault}, so the executor refuses to start. {fix}")


def _traps(pool: Pool) -> Iterator[Finding]:
    core, most = pool.core.value, pool.max.value
    if pool.admission:
        connections = pool.admission.max_connections
        if most and connections.value and connections.value < most:
            yield Finding(
                "warning",
                f"{connections.origin}: max-connections lets only {size_text(connections.value)} "
                f"of the {size_text(most)} threads work. Raise it, or lower threads.max.",
            )
    elif pool.queue.value == UNBOUNDED and not pool.scheduled:  # A scheduler has no other sort.
        stays_at = None if core is None or pool.growth == "threads-first" else max(core, 1)
        if stays_at is not None and most is not None and most > stays_at:
            yield Finding(
                "warning",
                f"max ({size_text(most)}) has no effect: an unbounded queue never fills, so the "
                f"pool stays at {size_text(stays_at)} threads. Set a queue capacity.",
            )
        yield Finding(
            "warning",
            "The queue is unbounded: under overload nothing is rejected, while waits and memory "
            "grow.",
        )
    elif most == UNBOUNDED and pool.queue.value is not None:
        yield Finding(
            "warning",
            "max is unbounded: once the queue is full, every task starts a thread. Set a max.",
        )


def _assumptions(pool: Pool) -> Iterator[Finding]:
    if pool.policy.origin == ASSUMED:
        yield Finding(
            "note",
            f"{pool.prefix} names no rejection policy, so the JDK's abort applies unless the Java "
            "code sets another. If it does, give the pool with --pool, as in 2/4/8:caller-runs.",
        )
