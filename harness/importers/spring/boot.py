"""The pools that Boot itself builds: the task executor, the scheduler and Tomcat's."""

import math
from dataclasses import replace

from harness.importers.spring import values
from harness.importers.spring.binder import PLAIN_EXECUTOR, Binder, Kind, read_key
from harness.importers.spring.config import Config
from harness.importers.spring.keys import canonical, head, join
from harness.importers.spring.model import DEFAULT, UNBOUNDED, Admission, Finding, Pool, Setting

EXECUTOR = "spring.task.execution.pool"
SCHEDULER = "spring.task.scheduling.pool"
TOMCAT = "server.tomcat.threads"
VIRTUAL_SWITCH = "spring.threads.virtual.enabled"

_JDK = PLAIN_EXECUTOR | {"queue": UNBOUNDED, "keep_alive": 60.0}
_EXECUTOR = Kind(
    "Spring Boot executor",
    {
        "core": "core-size",
        "max": "max-size",
        "queue": "queue-capacity",
        "keep_alive": "keep-alive",
        "core_timeout": "allow-core-thread-timeout",
    },
    _JDK | {"core": 8, "max": UNBOUNDED, "core_timeout": True},
    bare_unit="ms",
    takes_durations=True,
)
_SCHEDULER = Kind(
    "Spring Boot scheduler", {"core": "size", "max": "size"}, _JDK | {"core": 1, "max": 1}
)
_TOMCAT = Kind(
    "Tomcat",
    {"core": "min-spare", "max": "max", "queue": "max-queue-capacity"},
    _JDK | {"core": 10, "max": 200, "prestart": True},
    ignored_below={"core": 1, "max": 1, "queue": 1},
)
_CONNECTOR = Kind(
    "Tomcat",
    {"max_connections": "max-connections", "accept_count": "accept-count"},
    {"max_connections": 8192, "accept_count": 100},
    ignored_below={"max_connections": 1, "accept_count": 1},
)


def virtual_threads(config: Config) -> Setting[bool]:
    return read_key(config, VIRTUAL_SWITCH, values.boolean, False)


def executor(config: Config) -> tuple[Pool, bool]:
    """The pool, with its defaults, and whether the configuration mentions it."""
    pool, mentioned = _bind(config, _EXECUTOR, EXECUTOR)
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
    return _with_concurrency_limit(config, pool), mentioned


def scheduler(config: Config) -> tuple[Pool, bool]:
    pool, mentioned = _bind(config, _SCHEDULER, SCHEDULER)
    pool.scheduled = True
    return pool, mentioned


def tomcat(config: Config) -> tuple[Pool, bool]:
    pool, mentioned = _bind(config, _TOMCAT, TOMCAT)
    old = [config.get(f"server.tomcat.{key}") for key in ("min-spare-threads", "max-threads")]
    mentioned = mentioned or any(old)
    for entry in filter(None, old):
        message = f"{entry.origin}: Boot 2.5 and later ignore {entry.key}. Use {TOMCAT}."
        pool.findings.append(Finding("warning", message))
    if pool.core.value and pool.max.value and pool.core.value > pool.max.value:
        pool.core = Setting(pool.max.value, f"{pool.core.origin}, lowered to max by Tomcat")
    pool.growth = "threads-first"
    connector = Binder(config, _CONNECTOR, ["server.tomcat"])
    limit, backlog = (connector.read(role, values.size) for role in _CONNECTOR.keys)
    pool.admission = Admission(limit, backlog)
    for role, name in _CONNECTOR.keys.items():
        pool.keys[role] = config.spelling(f"server.tomcat.{name}")
    if limit.origin != DEFAULT:
        mentioned = True
        if pool.virtual:  # Only the connections bound it.
            pool.core, pool.max, pool.queue = limit, limit, Setting(UNBOUNDED, DEFAULT)
            pool.virtual, pool.prestart = limit.value == UNBOUNDED, Setting(False, DEFAULT)
    return pool, mentioned


def _bind(config: Config, kind: Kind, prefix: str) -> tuple[Pool, bool]:
    keys = [join(prefix, key) for key in kind.keys.values()]
    written = [entry for key in keys if (entry := config.entries.get(canonical(key)))]
    spelling = head(written[0].key, len(canonical(prefix))) if written else prefix
    pool = Binder(config, kind, [spelling]).pool()
    strays = _stray_keys(config, kind, prefix)
    pool.findings += strays
    pool.keys["virtual"] = config.spelling(VIRTUAL_SWITCH)
    virtual = virtual_threads(config)
    if virtual.problem:
        pool.findings.append(virtual.problem)
    elif virtual.value:
        message = (
            f"{virtual.origin}: on Java 21 or newer a virtual thread for each task replaces this "
            f"pool, and its keys do nothing. For older Java, set SPRING_THREADS_VIRTUAL_ENABLED=no."
        )
        pool.findings.append(Finding("warning", message))
        pool.virtual = True
    return pool, bool(strays) or any(map(config.get, keys))


def _stray_keys(config: Config, kind: Kind, prefix: str) -> list[Finding]:
    """Keys that look as if they set the pool, and that Boot passes over in silence."""
    known = {canonical(key)[0] for key in kind.keys.values()} | {"shutdown"}
    advice = f"Under {prefix} it reads {', '.join(dict.fromkeys(kind.keys.values()))}."
    findings = [
        Finding("warning", f"{entry.origin}: Boot ignores this key. {advice}")
        for child in config.children(prefix)
        if canonical(child)[-1] not in known and (entry := config.get(child))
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


def _with_concurrency_limit(config: Config, pool: Pool) -> Pool:
    """Virtual threads under a cap act as a fixed pool, whose queue is the blocked callers."""
    prefix = "spring.task.execution.simple"
    pool.keys["limit"] = config.spelling(f"{prefix}.concurrency-limit")
    pool.keys["rejects"] = config.spelling(f"{prefix}.reject-tasks-when-limit-reached")
    limit = read_key(config, pool.keys["limit"], values.size, UNBOUNDED)
    is_capped = limit.value is None or 0 <= limit.value < UNBOUNDED
    if not (pool.virtual and is_capped):
        return pool
    rejects = read_key(config, pool.keys["rejects"], values.boolean, False)
    queue = None if rejects.value is None else 0 if rejects.value else UNBOUNDED
    message = (
        f"{limit.origin}: the concurrency limit on virtual threads is modelled as a fixed pool. "
        "Callers that block at the limit count as its queue."
    )
    return replace(
        pool,
        core=limit,
        max=limit,
        queue=Setting(queue, rejects.origin, rejects.problem),
        keep_alive_s=Setting(60.0, DEFAULT),
        core_timeout=Setting(False, DEFAULT),
        virtual=False,
        findings=[*pool.findings, Finding("note", message)],
    )
