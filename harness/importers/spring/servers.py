"""The request threads of Tomcat, Jetty and Undertow."""

from harness.importers.spring import boot, values
from harness.importers.spring.binder import BY_PROCESSORS, Binder, Kind
from harness.importers.spring.config import Config
from harness.importers.spring.dynamic import DYNAMIC_TP_ROOTS
from harness.importers.spring.model import DEFAULT, UNBOUNDED, Admission, Finding, Pool, Setting

TOMCAT, JETTY, UNDERTOW = (f"server.{each}.threads" for each in ("tomcat", "jetty", "undertow"))

_NO_BOUND = Setting(UNBOUNDED, DEFAULT)
_TOMCAT = Kind(
    "Tomcat",
    {"core": "min-spare", "max": "max", "queue": "max-queue-capacity"},
    boot.JDK | {"core": 10, "max": 200, "prestart": True},
    ignored_below={"core": 1, "max": 1, "queue": 1},
    former_keys=("min-spare-threads", "max-threads"),
)
_TOMCAT_CONNECTOR = Kind(
    "Tomcat",
    {"max_connections": "max-connections", "accept_count": "accept-count"},
    {"max_connections": 8192, "accept_count": 100},
    ignored_below={"max_connections": 1, "accept_count": 1},
)
_JETTY = Kind(
    "Jetty",
    {"core": "min", "max": "max", "queue": "max-queue-capacity", "keep_alive": "idle-timeout"},
    boot.JDK | {"core": 8, "max": 200, "prestart": True},
    bare_unit="ms",
    takes_durations=True,
    may_be_empty=("core", "max", "queue", "keep_alive"),
    ignored_below={"core": 1, "max": 1},
    former_keys=("min-threads", "max-threads", "max-queue-capacity"),
)
_JETTY_CONNECTOR = Kind(
    "Jetty",
    {"max_connections": "max-connections"},
    {"max_connections": UNBOUNDED, "accept_count": 50},  # The JDK's own backlog.
    ignored_below={"max_connections": 0},
)
_UNDERTOW = Kind(
    "Undertow",
    {"core": "worker", "max": "worker"},
    boot.JDK,
    may_be_empty=("core", "max"),
    if_missing=BY_PROCESSORS,
    former_keys=("worker-threads",),
)


def server_pools(config: Config) -> list[Pool]:
    pools = [_tomcat(config), _jetty(config), boot.bind(config, _UNDERTOW, UNDERTOW)]
    for pool in pools:
        for adapter in (f"{root}.{pool.kind.lower()}Tp" for root in DYNAMIC_TP_ROOTS):
            if config.children(adapter):
                message = f"{config.place_of(adapter)}: {adapter} resizes this pool as it starts."
                pool.findings.append(Finding("unknown", message))
    return pools


def _tomcat(config: Config) -> Pool:
    pool = boot.bind(config, _TOMCAT, TOMCAT)
    if pool.core.value and pool.max.value and pool.core.value > pool.max.value:
        pool.core = Setting(pool.max.value, f"{pool.core.origin}, lowered to max by Tomcat")
    pool.growth = "threads-first"
    limit = _admit(pool, Binder(config, _TOMCAT_CONNECTOR, ["server.tomcat"]))
    if limit.origin != DEFAULT:
        boot.cap_virtual_threads(pool, limit, _NO_BOUND)
    return pool


def _jetty(config: Config) -> Pool:
    pool = boot.bind(config, _JETTY, JETTY)
    pool.growth = "threads-first"
    if _admit(pool, Binder(config, _JETTY_CONNECTOR, ["server.jetty"])).value == UNBOUNDED:
        pool.admission = None
    if pool.virtual:
        boot.cap_virtual_threads(pool, pool.max, _NO_BOUND)
    else:
        message = "Jetty takes its acceptors and selectors, two threads at least, out of max."
        pool.findings.append(Finding("note", message))
    return pool


def _admit(pool: Pool, connector: Binder) -> Setting[float]:
    """Puts the limits on connections in front of the pool, and gives the first of them."""
    limit = connector.read("max_connections", values.size)
    pool.admission = Admission(limit, connector.read("accept_count", values.size))
    pool.keys |= connector.keys()
    pool.is_mentioned |= limit.origin != DEFAULT
    return limit
