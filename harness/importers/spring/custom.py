"""Pools under a team's own prefix, recognised by the names of their keys."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from harness.importers.spring import boot, dynamic
from harness.importers.spring.binder import Binder, Kind
from harness.importers.spring.config import Config
from harness.importers.spring.documents import Entry
from harness.importers.spring.keys import canonical, squash
from harness.importers.spring.model import ASSUMED, NOT_SET, Finding, Pool, Setting

OWN_KEYS = {
    "core": "core-pool-size",
    "max": "max-pool-size",
    "queue": "queue-capacity",
    "keep_alive": "keep-alive-seconds",
    "policy": "rejection-policy",
    "core_timeout": "allow-core-thread-timeout",
    "prestart": "prestart-all-core-threads",
}
_CUSTOM = Kind("own prefix", OWN_KEYS, keys_are_guessed=True, may_be_empty=("keep_alive",))

_COUNT = "(size|num|number|count)"
_THREADS = f"((thread)?(pool)?{_COUNT}|threads?{_COUNT}?|pool)"
# How a key ends, without case or punctuation: `core.size` and `mailCoreSize` both fit.
_ENDINGS = re.compile(
    f"(?P<core>core{_THREADS}|min(imum)?(threads|(thread)?poolsize))"
    f"|(?P<max>max(imum|i|mum)?{_THREADS})"
    "|(?P<queue>(max)?(block|blocking|work|task)?queue(max)?(capacity|size|length|limit)(size)?)"
    "|(?P<keep_alive>(thread)?(keep)?alive(time|duration)?(in)?(seconds?|secs?|ms|millis|"
    "milliseconds|minutes)?)"
    "|(?P<unit>(keepalive)?timeunit|keepaliveunit)"
    "|(?P<policy>reject(ed|ion)?(execution)?(policy|handler|strategy)(type|name|class)?)"
    "|(?P<core_timeout>allowcorethreads?timeout)"
    "|(?P<prestart>prestart(all)?(core)?(threads)?)"
    "|(?P<queue_type>(block|blocking|work)?queuetype)"
)
# Words too common to count unless they are the whole last element, with a value of the right sort.
_NUMBER = re.compile(r"[-+0-9$@]")
_WHOLE_NAMES = {
    **dict.fromkeys(("core", "poolsize", "minsize"), ("core", _NUMBER)),
    **dict.fromkeys(("max", "maximum"), ("max", _NUMBER)),
    **dict.fromkeys(("queue", "capacity"), ("queue", _NUMBER)),
    **dict.fromkeys(("workqueue", "blockingqueue"), ("queue_type", re.compile(r"\S+Queue"))),
    "policy": ("policy", re.compile(r".*(abort|caller|discard|policy)", re.IGNORECASE)),
    "unit": ("unit", re.compile(r".*(seconds|minutes|hours)", re.IGNORECASE)),
}
_ANY_ROLE = re.compile(
    "core|m(in|ax)|pool|queue|capacity|alive|unit|reject|policy|prestart", re.IGNORECASE
)
_WORD_START = re.compile(r"(?<![^\W_])[^\W_]|(?<=[a-z0-9])[A-Z]")
_MAX_ENDING_WORDS = 6

_EXECUTOR_WORDS = re.compile("thread|executor|async|worker|task")
_CONNECTION_WORDS = re.compile(
    "hikari|datasource|jdbc|r2dbc|druid|dbcp|c3p0|redis|jedis|lettuce|mongo|connection|ldap"
)
_DYNAMIC_ROOTS = [*dynamic.DYNAMIC_TP_ROOTS, dynamic.HIPPO4J_ROOT]
_OLD_ADAPTER_KEY = re.compile(
    r"(?i)(tomcat|jetty|undertow)[-_]?tp\.(?P<name>(?P<core>min|core)|max)[-_]?(spare|worker[-_]?threads)?$"
)
_TAKEN = [
    *(boot.EXECUTOR, "spring.task.scheduling", "resilience4j", "hystrix.threadpool"),
    *("server.tomcat", "server.jetty", "server.undertow"),
    *(
        f"{root}.{part}"
        for root in _DYNAMIC_ROOTS
        for part in ("executors", "global-executor-props", "default-executor")
    ),
]


@dataclass
class _Group:
    prefix: str
    entries: dict[str, Entry] = field(default_factory=dict)  # By role.
    endings: dict[str, str] = field(default_factory=dict)  # By role.


def custom_pools(config: Config) -> Iterator[Pool]:
    taken = [canonical(prefix) for prefix in _TAKEN]
    groups: dict[tuple[str, ...], _Group] = {}
    for key, entry in config.entries.items():
        if (found := _role(entry)) and not any(key[: len(each)] == each for each in taken):
            role, start = found
            prefix = entry.key[:start].rstrip(".-_")
            group = groups.setdefault(canonical(prefix), _Group(prefix))
            ending = squash(entry.key[start:])
            if len(ending) > len(group.endings.get(role, "")):  # The more telling name wins.
                group.entries[role], group.endings[role] = entry, ending
    return (_pool(config, group) for group in groups.values() if _is_executor(group))


def _role(entry: Entry) -> tuple[str, int] | None:
    """What a key sets, and where in it the name of that begins."""
    if not _ANY_ROLE.search(entry.key):  # Spares most keys the work below.
        return None
    if old := _OLD_ADAPTER_KEY.search(entry.key):
        return "core" if old["core"] else "max", old.start("name")
    for word in list(_WORD_START.finditer(entry.key))[-_MAX_ENDING_WORDS:]:
        ending = squash(entry.key[word.start() :])
        # In `app.task.queue-size`, the task belongs to the prefix.
        crosses_prefix = re.match(r"(?i)(task|thread|work|block)\.", entry.key[word.start() :])
        if not crosses_prefix and (match := _ENDINGS.fullmatch(ending)):
            return str(match.lastgroup), word.start()
    start = entry.key.rfind(".") + 1
    role, sort = _WHOLE_NAMES.get(squash(entry.key[start:]), ("", _NUMBER))
    return (role, start) if role and sort.match(entry.text) else None


def _is_executor(group: _Group) -> bool:
    """Connection pools, caches and uploads have sizes too, but no core, threads or queue."""
    core, most, queue = (group.endings.get(role, "") for role in ("core", "max", "queue"))
    named = _EXECUTOR_WORDS.search(squash(group.prefix))
    if _is_adapter(group) and core and most:
        return True
    if _CONNECTION_WORDS.search(squash(group.prefix)) and not (named and "core" in core):
        return "core" in core and bool(queue)
    if sum(map(bool, (core, most, queue))) >= 2:
        return bool(named or re.search("core|thread", core + most) or ("pool" in most and queue))
    return ("core" in core and "pool" in core) or bool(
        named and (core == "coresize" or "pool" in most)
    )


def _is_adapter(group: _Group) -> bool:
    key = canonical(group.prefix)
    return any(key[: len(root)] == root for root in map(canonical, _DYNAMIC_ROOTS))


def _pool(config: Config, group: _Group) -> Pool:
    kind = replace(_CUSTOM, name="adapter", bare_unit="s") if _is_adapter(group) else _CUSTOM
    binder = Binder(config, kind, [group.prefix], group.entries)
    pool = binder.with_queue_type(binder.pool())
    if _is_adapter(group):
        message = f"{group.prefix} sizes a pool of another library, whose rules are not modelled."
        pool.findings.append(Finding("unknown", message))
        # Keys that it lacks are not asked for, since they would not make it playable.
        pool.queue = replace(pool.queue, problem=None)
        pool.keep_alive_s = replace(pool.keep_alive_s, problem=None)
        pool.policy = Setting(None, NOT_SET) if pool.policy.origin == ASSUMED else pool.policy
    if canonical(group.prefix) == canonical(boot.EXECUTOR)[:-1]:
        message = f"Boot's own executor ignores these keys: it reads those under {boot.EXECUTOR}."
        pool.findings.append(Finding("warning", message))
    if pool.queue.value is not None and pool.queue.value < 0:
        message = (
            f"{pool.queue.origin}: only the Java code says what a negative capacity means. "
            "Write 0 for no queue, or 2147483647 for an unbounded one."
        )
        pool.queue = Setting(None, pool.queue.origin, Finding("unknown", message))
    return pool
