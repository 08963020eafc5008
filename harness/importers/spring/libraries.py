"""The pools of resilience4j, dynamic-tp and hippo4j, with what they inherit."""

from collections.abc import Iterator

from harness.importers.spring.binder import PLAIN_EXECUTOR, Binder, Kind, read_entry
from harness.importers.spring.config import Config
from harness.importers.spring.keys import Key, canonical, join, squash
from harness.importers.spring.model import UNBOUNDED, Finding, Pool, Setting

MAX_BASE_CONFIGS = 20

BULKHEADS = "resilience4j.thread-pool-bulkhead"
DYNAMIC_TP_ROOTS = ("spring.dynamic.tp", "dynamictp")
HIPPO4J_ROOT = "spring.dynamic.thread-pool"

_BY_PROCESSORS = "and its default depends on the server's processor count"
_SHARED_KEYS = {
    "core": "core-pool-size",
    "max": "maximum-pool-size",
    "queue": "queue-capacity",
    "keep_alive": "keep-alive-time",
    "core_timeout": "allow-core-thread-time-out",
}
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
    if_missing=_BY_PROCESSORS,
    ignored_below={"core": 1, "max": 1, "queue": 0},
)
_DYNAMIC_TP = Kind(
    "dynamic-tp",
    _SHARED_KEYS
    | {
        "name": "thread-pool-name",
        "unit": "unit",
        "policy": "rejected-handler-type",
        "queue_type": "queue-type",
        "prestart": "pre-start-all-core-threads",
        "type": "executor-type",
    },
    PLAIN_EXECUTOR | {"core": 1, "queue": 1024, "keep_alive": 60.0, "type": "common"},
    bare_unit="s",
    if_missing=_BY_PROCESSORS,
)
_HIPPO4J = Kind(
    "hippo4j",
    _SHARED_KEYS
    | {"name": "thread-pool-id", "policy": "rejected-handler", "queue_type": "blocking-queue"},
    bare_unit="s",
)


def library_pools(config: Config) -> Iterator[Pool]:
    yield from _bulkheads(config)
    for root in DYNAMIC_TP_ROOTS:
        for prefix in config.children(f"{root}.executors"):
            yield _dynamic_tp(config, [prefix, f"{root}.global-executor-props"])
    for prefix in config.children(f"{HIPPO4J_ROOT}.executors"):
        yield Binder(config, _HIPPO4J, [prefix, f"{HIPPO4J_ROOT}.default-executor"]).pool()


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
            pool.findings += [problem] if problem else []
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


def _dynamic_tp(config: Config, prefixes: list[str]) -> Pool:
    binder = Binder(config, _DYNAMIC_TP, prefixes)
    pool = binder.pool()
    executor = binder.read("type", squash)
    if executor.value == "eager":
        pool.growth = "threads-first"
    elif executor.value == "scheduled":  # It brings its own queue, whatever the keys say.
        if pool.core.value == 0:  # The JDK still starts one thread.
            pool.core = Setting(1, pool.core.origin)
        pool.max, pool.queue = pool.core, Setting(UNBOUNDED, executor.origin)
        pool.scheduled, pool.findings = True, []
    elif executor.value != "common":
        message = f"{executor.origin}: only common, eager and scheduled executors are modelled."
        pool.findings.append(executor.problem or Finding("unknown", message))
    return pool
