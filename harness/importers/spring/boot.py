"""What the pools that Boot itself builds have in common, and its executor and scheduler."""

import math
from dataclasses import replace

from harness.importers.spring import values
from harness.importers.spring.binder import PLAIN_EXECUTOR, Binder, Kind, read_key
from harness.importers.spring.config import Config
from harness.importers.spring.keys import canonical, join
from harness.importers.spring.model import DEFAULT, UNBOUNDED, Finding, Pool, Setting

EXECUTOR = "spring.task.execution.pool"
SCHEDULER = "spring.task.scheduling.pool"
VIRTUAL_SWITCH = "spring.threads.virtual.enabled"

JDK = PLAIN_EXECUTOR | {"queue": UNBOUNDED, "keep_alive": 60.0}
_EXECUTOR = Kind(
    "Spring Boot executor",
    {
        "core": "core-size",
        "max": "max-size",
        "queue": "queue-capacity",
        "keep_alive": "keep-alive",
        "core_timeout": "allow-core-thread-timeout",
    },
    JDK | {"core": 8, "max": UNBOUNDED, "core_timeout": True},
    bare_unit="ms",
    takes_durations=True,
    may_be_empty=("keep_alive",),
)
_SCHEDULER = Kind(
    "Spring Boot scheduler", {"core": "size", "max": "size"}, JDK | {"core": 1, "max": 1}
)
_SIMPLE = Kind(
    "limit on virtual threads",
    {"limit": "concurrency-limit", "rejects": "reject-tasks-when-limit-reached"},
    {"limit": UNBOUNDED, "rejects": False},
    may_be_empty=("limit",),
    ignored_below={"limit": 0},
)
_SIMPLE_SCHEDULER = replace(_SIMPLE, keys={"limit": "concurrency-limit"})
_HARMLESS_KEYS = ("shutdown", "acceptors", "selectors", "io")


def virtual_threads(config: Config) -> Setting[bool]:
    return read_key(config, VIRTUAL_SWITCH, values.boolean, False)


def executor(config: Config) -> Pool:
    pool = bind(config, _EXECUTOR, EXECUTOR)
    if pool.queue.value is not None and pool.queue.value < 0:
        message = f"{pool.queue.origin}: a negative capacity means no queue, not an unbounded one."
        pool.findings.append(Finding("warning", message))
        pool.queue = replace(pool.queue, value=0)
    if (seconds := pool.keep_alive_s.value) and seconds % 1:
        message = (
            f"{pool.keep_alive_s.origin}: Boot cuts a keep-alive of {seconds:g} s down to "
            f"{math.floor(seconds)} s. A bare number is milliseconds: write seconds like 60s."
        )
        pool.findings.append(Finding("warning", message))
        pool.keep_alive_s = replace(pool.keep_alive_s, value=math.floor(seconds))
    pool.findings += _shutdown_findings(config)
    _apply_concurrency_limit(pool, Binder(config, _SIMPLE, ["spring.task.execution.simple"]))
    return pool


def scheduler(config: Config) -> Pool:
    pool = bind(config, _SCHEDULER, SCHEDULER)
    pool.scheduled = True
    simple = Binder(config, _SIMPLE_SCHEDULER, ["spring.task.scheduling.simple"])
    _apply_concurrency_limit(pool, simple)
    return pool


def bind(config: Config, kind: Kind, prefix: str) -> Pool:
    """One of Boot's pools, which has its defaults even if no key mentions it."""
    pool = Binder(config, kind, [config.spelling(prefix)]).pool()
    strays = _stray_keys(config, kind, prefix)
    pool.findings += strays
    pool.is_mentioned = bool(strays) or any(map(config.get, pool.keys.values()))
    pool.keys["virtual"] = config.spelling(VIRTUAL_SWITCH)
    virtual = virtual_threads(config)
    if virtual.problem:
        pool.findings.append(virtual.problem)
    elif virtual.value:
        message = (
            f"{virtual.origin}: on Java 21 or newer a virtual thread for each task replaces this "
            f"pool. For older Java, set SPRING_THREADS_VIRTUAL_ENABLED=no."
        )
        pool.findings.append(Finding("warning", message))
        pool.virtual = True
    return pool


def cap_virtual_threads(pool: Pool, cap: Setting[float], queue: Setting[float]) -> None:
    """Virtual threads under a cap act as a fixed pool, whose queue is those who wait."""
    if pool.virtual and cap.value != UNBOUNDED:
        pool.core, pool.max, pool.queue, pool.virtual = cap, cap, queue, False
        pool.keep_alive_s = Setting(60.0, DEFAULT)
        pool.core_timeout = pool.prestart = Setting(False, DEFAULT)
        message = (
            f"{cap.origin}: the limit on virtual threads is played as a fixed pool. "
            "Callers that wait at the limit count as its queue."
        )
        pool.findings.append(Finding("note", message))


def _apply_concurrency_limit(pool: Pool, simple: Binder) -> None:
    pool.keys |= simple.keys()
    limit, rejects = simple.read("limit", values.size), simple.read("rejects", values.boolean)
    if limit.value != UNBOUNDED:
        pool.is_mentioned = True
        if not pool.virtual:
            message = f"{limit.origin}: concurrency-limit does nothing without {VIRTUAL_SWITCH}."
            pool.findings.append(Finding("warning", message))
    queue = None if rejects.value is None else 0 if rejects.value else UNBOUNDED
    cap_virtual_threads(pool, limit, Setting(queue, rejects.origin, rejects.problem))


def _stray_keys(config: Config, kind: Kind, prefix: str) -> list[Finding]:
    """Keys that look as if they set the pool, and that Boot passes over in silence."""
    known = {canonical(key)[0] for key in (*kind.keys.values(), *_HARMLESS_KEYS)}
    strays = [child for child in config.children(prefix) if canonical(child)[-1] not in known]
    strays += [join(prefix.rpartition(".")[0], key) for key in kind.former_keys]
    advice = f"Under {prefix} it reads {', '.join(dict.fromkeys(kind.keys.values()))}."
    findings = [
        Finding("warning", f"{entry.origin}: Boot ignores this key. {advice}")
        for entry in filter(None, map(config.get, strays))
    ]
    if (entry := config.entries.get(canonical(prefix))) and entry.text:
        message = f"{entry.origin}: {prefix} holds text, not keys. Put a space after each colon."
        findings.append(Finding("error", message))
    return findings


def _shutdown_findings(config: Config) -> list[Finding]:
    key = "spring.task.execution.shutdown.await-termination"
    awaits = read_key(config, key, values.boolean, False)
    if not awaits.value or config.get(f"{key}-period"):
        return []
    message = f"{awaits.origin}: await-termination waits for nothing. Set {key}-period too."
    return [Finding("warning", message)]
