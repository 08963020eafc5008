"""Lines to paste, each of which builds the very pools that were judged."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from harness.importers.spring import (
    Binding,
    Properties,
    as_yaml,
    boot,
    connection_properties,
    pool_properties,
)
from harness.results.answers import Form, Gap, Lines
from harness.spec.pool import PoolSpec
from harness.spec.setup import Setup

_JAVA_UNITS = {"SECONDS": 1, "MILLISECONDS": 10**3, "MICROSECONDS": 10**6, "NANOSECONDS": 10**9}
_TOMCAT_CONNECTIONS = 8192 + 100  # Boot's max-connections and accept-count.
_BY_CUSTOMIZER = {"policy", "prestart"}


def lines_for(
    setup: Setup, sized: Collection[str], bindings: Mapping[str, Binding], *, never_full: bool
) -> tuple[list[Lines], list[Gap]]:
    """For the pools and resources that were `sized`. `never_full`: no run saw a rejection."""
    pools, sets, gaps, lines = dict(setup.pools), list[Properties](), [], []
    # Bound ones go first, so that no other takes their keys.
    for name in sorted(
        (n for n in (*pools, *dict(setup.resources)) if n in sized), key=lambda n: n not in bindings
    ):
        binding = bindings.get(name)
        if name not in pools:
            size = dict(setup.resources)[name]
            sets.append(keys := connection_properties(size, binding, name=name, beside=sets))
            gaps += [] if binding else [Gap(kind="taken-for-hikari", name=name)]
        else:
            keys = pool_properties(_as_boot_has_it(pools[name]), binding, name=name, beside=sets)
            unset = _still_unset(keys)
            if unset and not binding:
                gaps.append(Gap(kind="left-out", name=name, details=unset))
                continue
            sets.append(keys)
            gaps += [Gap(kind="unset", name=name, details=unset)] if unset else []
            if keys.prefix == boot.EXECUTOR and keys.unset.keys() & _BY_CUSTOMIZER:
                lines.append(Lines(form=Form.SPRING_CUSTOMIZER, code=_customizer(pools[name])))
        gaps += [Gap(kind="new-prefix", name=name, details=(keys.prefix,))] * keys.is_new
        gaps += [Gap(kind="affects", name=name, details=keys.affects)] * bool(keys.affects)
    block = [Lines(form=Form.SPRING_KEYS, code=as_yaml(sets))] if sets else []
    in_code = _in_code(setup.specs[0], never_full) if len(pools) == 1 else ()
    return [*block, *lines, *in_code], gaps


def _as_boot_has_it(pool: PoolSpec) -> PoolSpec:
    """The preset stands for Tomcat as it comes, whose connections are all that bounds its queue."""
    is_preset = (pool.preset or "").startswith("tomcat") and pool.max
    return replace(pool, queue=_TOMCAT_CONNECTIONS - (pool.max or 0)) if is_preset else pool


def _still_unset(keys: Properties) -> tuple[str, ...]:
    by_bean = _BY_CUSTOMIZER if keys.prefix == boot.EXECUTOR else ()
    return tuple(each for each in keys.unset if each not in by_bean)


def _in_code(pool: PoolSpec, never_full: bool) -> Iterator[Lines]:
    if pool.executor != "thread-pool":
        return
    is_fixed = pool.core == pool.max
    if pool.growth == "queue-first" or pool.queue == 0 or is_fixed:  # The JDK queues first.
        yield Lines(form=Form.JAVA, code=_java(pool))
    yield Lines(form=Form.PYTHON, code=_python(pool))
    if is_fixed and (never_full or pool.queue is None):
        code = "from concurrent.futures import ThreadPoolExecutor\n\n"
        code += f"pool = ThreadPoolExecutor(max_workers={pool.max})"
        yield Lines(form=Form.STANDARD_PYTHON, code=code)


def _customizer(pool: PoolSpec) -> str:
    calls = [f"setRejectedExecutionHandler({_handler(pool)})"] if pool.policy != "abort" else []
    calls += ["setPrestartAllCoreThreads(true)"] if pool.prestart else []
    lines = [
        "@Bean",
        "ThreadPoolTaskExecutorCustomizer poolCustomizer() {",
        "    return executor -> {",
        *(f"        executor.{call};" for call in calls),
        "    };",
        "}",
    ]
    return "\n".join(lines)


def _java(pool: PoolSpec) -> str:
    queue = f"{pool.queue_kind.title()}BlockingQueue<>({pool.queue or ''})"
    lines = [
        "ThreadPoolExecutor pool = new ThreadPoolExecutor(",
        f"        {pool.core}, {pool.max or 'Integer.MAX_VALUE'}, {_java_time(pool.keep_alive_s)},",
        f"        new {'SynchronousQueue<>()' if pool.queue == 0 else queue},",
        f"        {_handler(pool)});",
    ]
    lines += ["pool.allowCoreThreadTimeOut(true);"] if pool.core_timeout else []
    lines += ["pool.prestartAllCoreThreads();"] if pool.prestart else []
    return "\n".join(lines)


def _java_time(seconds: float) -> str:
    """In the coarsest unit that keeps it whole."""
    amounts = {unit: round(seconds * per_s, 9) for unit, per_s in _JAVA_UNITS.items()}
    unit = next((unit for unit, amount in amounts.items() if amount % 1 == 0), "NANOSECONDS")
    return f"{amounts[unit]:.0f}L, TimeUnit.{unit}"


def _handler(pool: PoolSpec) -> str:
    return f"new ThreadPoolExecutor.{pool.policy.title().replace('-', '')}Policy()"


def _python(pool: PoolSpec) -> str:
    settings = [f'policy="{pool.policy}"', f"keep_alive={float(pool.keep_alive_s)!r}"]
    settings += ["core_timeout=True"] if pool.core_timeout else []
    settings += [f'growth="{pool.growth}"'] if pool.growth != "queue-first" else []
    lines = [
        "from harness.pool import BoundedExecutor",
        "",
        "pool = BoundedExecutor(",
        f"    core_size={pool.core}, max_size={pool.max}, queue_capacity={pool.queue},",
        f"    {', '.join(settings)},",
        ")",
    ]
    return "\n".join(lines + (["pool.prestart()"] if pool.prestart else []))
