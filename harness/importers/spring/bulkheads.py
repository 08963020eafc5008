"""The bulkheads of resilience4j and Hystrix, with what they inherit."""

from collections.abc import Iterator

from harness.importers.spring import values
from harness.importers.spring.binder import BY_PROCESSORS, PLAIN_EXECUTOR, Binder, Kind, read_entry
from harness.importers.spring.config import Config
from harness.importers.spring.keys import Key, canonical, join, squash
from harness.importers.spring.model import UNBOUNDED, Finding, Pool, Setting, size_text

MAX_BASE_CONFIGS = 20

BULKHEADS = "resilience4j.thread-pool-bulkhead"
HYSTRIX = "hystrix.threadpool"

_BULKHEAD = Kind(
    "resilience4j",
    {
        "core": "core-thread-pool-size",
        "max": "max-thread-pool-size",
        "queue": "queue-capacity",
        "keep_alive": "keep-alive-duration",
    },
    PLAIN_EXECUTOR | {"queue": 100, "keep_alive": 0.02},
    bare_unit="ms",
    takes_durations=True,
    may_be_empty=("keep_alive",),
    if_missing=BY_PROCESSORS,
    ignored_below={"core": 1, "max": 1, "queue": 0},
)
_HYSTRIX = Kind(
    "Hystrix",
    {
        "core": "coreSize",
        "max": "maximumSize",
        "queue": "maxQueueSize",
        "keep_alive": "keepAliveTimeMinutes",
        "may_grow": "allowMaximumSizeToDivergeFromCoreSize",
        "threshold": "queueSizeRejectionThreshold",
    },
    PLAIN_EXECUTOR
    | {"core": 10, "max": 10, "queue": 0, "keep_alive": 60.0, "may_grow": False, "threshold": 5},
    bare_unit="m",
)


def bulkhead_pools(config: Config) -> Iterator[Pool]:
    yield from _bulkheads(config)
    yield from (_hystrix(config, prefix) for prefix in config.children(HYSTRIX))


def _bulkheads(config: Config) -> Iterator[Pool]:
    """Each instance, and each shared config that no instance stands for."""
    instances = config.children(f"{BULKHEADS}.instances") + config.children(f"{BULKHEADS}.backends")
    shared = config.children(f"{BULKHEADS}.configs")
    inherited: set[Key] = set()
    for prefix in instances + shared:
        if canonical(prefix) not in inherited:
            lineage, problem = _lineage(config, prefix)
            inherited.update(map(canonical, lineage))
            pool = Binder(config, _BULKHEAD, lineage).pool()
            pool.findings += [problem] if problem else _base_faults(config, lineage)
            yield pool


def _lineage(config: Config, prefix: str) -> tuple[list[str], Finding | None]:
    """A bulkhead, its chain of base configs, and the default config."""
    lineage = [prefix]
    while entry := config.get(join(lineage[-1], "base-config")):
        name = read_entry(config, entry, squash)
        if name.value is None:
            return lineage, name.problem
        base = f"{BULKHEADS}.configs.{name.value}"
        if not name.value or not config.children(base) or len(lineage) > MAX_BASE_CONFIGS:
            message = (
                f"{entry.origin}: {entry.key} leads in a circle or to no config. "
                f"Name one under {BULKHEADS}.configs."
            )
            return lineage, Finding("error", message)
        lineage.append(base)
    return [*lineage, f"{BULKHEADS}.configs.default"], None


def _base_faults(config: Config, lineage: list[str]) -> list[Finding]:
    """Each base config is built alone, with a core of processors - 1 and a max of processors."""
    findings = []
    for at, prefix in enumerate(lineage[1:], 1):
        base = Binder(config, _BULKHEAD, lineage[at:]).pool()
        core, most = base.core.value, base.max.value
        if core and most and core > most:
            where = "anywhere"
        elif most and not core:
            where = f"on more than {size_text(most + 1)} processors"
        elif core and core > 1 and not most:
            where = f"on fewer than {size_text(core)} processors"
        else:
            continue
        message = (
            f"{base.place}: resilience4j checks {prefix} alone, so it refuses to start {where}. "
            "Give that config both a core and a max, in that order of size."
        )
        findings.append(Finding("error" if core and most else "warning", message))
    return findings


def _hystrix(config: Config, prefix: str) -> Pool:
    binder = Binder(config, _HYSTRIX, [prefix, f"{HYSTRIX}.default"])
    pool = binder.pool()
    may_grow = binder.read("may_grow", values.boolean)
    threshold = binder.read("threshold", values.size)
    pool.findings += filter(None, (may_grow.problem, threshold.problem))
    core, most, queue = pool.core.value, pool.max.value, pool.queue.value
    grows = may_grow.value
    if queue is not None and queue < 0:
        pool.queue = Setting(0, pool.queue.origin)
    elif queue and threshold.value is not None and threshold.value < min(queue + 1, UNBOUNDED):
        grows = False  # It rejects before the queue can overflow.
        pool.queue = Setting(threshold.value, f"{threshold.origin}, queueSizeRejectionThreshold")
    if not grows or (core and most and most < core):
        pool.max = Setting(
            core, f"{pool.core.origin}, as Hystrix keeps to coreSize", pool.core.problem
        )
    return pool
