"""The executors of dynamic-tp and hippo4j, with what they inherit."""

from collections.abc import Iterator

from harness.importers.spring.binder import BY_PROCESSORS, PLAIN_EXECUTOR, Binder, Kind
from harness.importers.spring.config import Config
from harness.importers.spring.keys import join
from harness.importers.spring.model import UNBOUNDED, Finding, Pool, Setting

DYNAMIC_TP_ROOTS = ("spring.dynamic.tp", "dynamictp")
HIPPO4J_ROOT = "spring.dynamic.thread-pool"

_DYNAMIC_TP = Kind(
    "dynamic-tp",
    {
        "name": "threadPoolName",
        "core": "corePoolSize",
        "max": "maximumPoolSize",
        "queue": "queueCapacity",
        "queue_type": "queueType",
        "keep_alive": "keepAliveTime",
        "unit": "unit",
        "policy": "rejectedHandlerType",
        "core_timeout": "allowCoreThreadTimeOut",
        "prestart": "preStartAllCoreThreads",
        "type": "executorType",
    },
    PLAIN_EXECUTOR | {"core": 1, "queue": 1024, "keep_alive": 60.0, "type": "common"},
    bare_unit="s",
    if_missing=BY_PROCESSORS,
)
_TYPES = ("common", "eager", "scheduled", "ordered", "priority")
_HIPPO4J = Kind(
    "hippo4j",
    {
        "name": "thread-pool-id",
        "core": "core-pool-size",
        "max": "maximum-pool-size",
        "queue": "queue-capacity",
        "queue_type": "blocking-queue",
        "keep_alive": "keep-alive-time",
        "policy": "rejected-handler",
        "core_timeout": "allow-core-thread-time-out",
    },
    bare_unit="s",
)


def dynamic_pools(config: Config) -> Iterator[Pool]:
    for root in DYNAMIC_TP_ROOTS:
        for prefix in config.children(f"{root}.executors"):
            yield _dynamic_tp(config, prefix, f"{root}.globalExecutorProps")
    for prefix in config.children(f"{HIPPO4J_ROOT}.executors"):
        binder = Binder(config, _HIPPO4J, [prefix, f"{HIPPO4J_ROOT}.default-executor"])
        yield binder.with_queue_type(binder.pool())


def _dynamic_tp(config: Config, prefix: str, shared: str) -> Pool:
    """It looks for global settings, and for the keys that they yield to, in camel case only."""
    inherited, findings = {}, []
    for role, name in _DYNAMIC_TP.keys.items():
        own, common = config.get(join(prefix, name)), config.get(join(shared, name))
        if not common or config.exact(join(prefix, name)):
            continue
        if config.exact(join(shared, name)):
            inherited[role] = common
        if own and role in inherited:
            message = f"{own.origin}: the global {name} overrides this key. Spell it {name}."
            findings.append(Finding("warning", message))
        elif not own and role not in inherited:
            message = f"{common.origin}: dynamic-tp ignores this key. Spell it {shared}.{name}."
            findings.append(Finding("warning", message))
    binder = Binder(config, _DYNAMIC_TP, [prefix], inherited)
    pool = binder.pool()
    pool.keys |= {role: join(prefix, _DYNAMIC_TP.keys[role]) for role in inherited}
    pool.findings += findings
    _apply_executor_type(pool, binder)
    return pool


def _apply_executor_type(pool: Pool, binder: Binder) -> None:
    executor, capacity = binder.read("type", str), pool.queue
    if executor.value == "scheduled":  # It brings its own queue, whatever the keys say.
        if pool.core.value == 0:  # The JDK still starts one thread.
            pool.core = Setting(1, pool.core.origin)
        pool.max, pool.queue = pool.core, Setting(UNBOUNDED, executor.origin)
        pool.scheduled = True
    elif executor.value == "eager":  # This one brings a queue of the given capacity.
        pool.growth = "threads-first"
    elif executor.value in (None, "ordered", "priority"):
        message = f"{executor.origin}: only common, eager and scheduled executors are modelled."
        pool.findings.append(executor.problem or Finding("unknown", message))
    else:
        binder.with_queue_type(pool)
        if executor.value != "common":
            message = (
                f"{executor.origin}: dynamic-tp does not know this type, and takes it for common. "
                f"Write one of {', '.join(_TYPES)}, in lower case."
            )
            pool.findings.append(Finding("warning", message))
    if pool.queue is capacity and capacity.value == 0:
        message = (
            f"{capacity.origin}: dynamic-tp refuses to start with a capacity of 0. "
            "For a hand-off, give a common executor the queueType SynchronousQueue."
        )
        pool.findings.append(Finding("error", message))
