"""From a pool back to the keys that set it. Reading them again tells what they cannot say."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING

from harness.errors import InputError
from harness.importers.spring import boot, hikari, values
from harness.importers.spring.binder import read_key
from harness.importers.spring.binding import Binding
from harness.importers.spring.choose import select, spec_of
from harness.importers.spring.config import Config
from harness.importers.spring.custom import OWN_KEYS
from harness.importers.spring.keys import canonical, join
from harness.importers.spring.model import JAVA_INT_MAX, UNBOUNDED, Pool
from harness.importers.spring.precedence import Loaded
from harness.importers.spring.properties import Properties
from harness.importers.spring.servers import TOMCAT
from harness.importers.spring.survey import survey_of

if TYPE_CHECKING:
    from harness.spec.pool import PoolSpec


def pool_properties(
    spec: "PoolSpec",
    binding: Binding | None = None,
    *,
    name: str = "pool",
    beside: Sequence[Properties] = (),
) -> Properties:
    """The keys that make the bound pool into `spec`.

    Without a binding they are Boot's own keys for such a pool. If a set `beside` has taken those,
    they stand under a new prefix made from `name`.
    """
    if binding:
        loaded = binding.load()
        return _written(spec, loaded, select(survey_of(loaded), binding))
    prefix = TOMCAT if spec.growth == "threads-first" else boot.EXECUTOR
    prefix = boot.SCHEDULER if spec.executor == "scheduled" else prefix
    config = Config()
    if is_new := _is_taken(prefix, beside):
        prefix = f"app.{_kebab_case(name)}.executor"
        blanks = ("1", "1", "1", "60", "abort", "false", "false")
        keys = (join(prefix, key) for key in OWN_KEYS.values())
        config = config.with_values(dict(zip(keys, blanks, strict=True)))
    loaded = Loaded(config)
    return replace(_written(spec, loaded, _pool_at(loaded, prefix)), is_new=is_new)


def connection_properties(
    size: int,
    binding: Binding | None = None,
    *,
    timeout_s: float | None = None,
    name: str = "db",
    beside: Sequence[Properties] = (),
) -> Properties:
    """The keys that give the bound Hikari pool `size` connections.

    A `timeout_s` of None is left as it is, and `math.inf` waits without end.
    """
    config = binding.load().config if binding else Config()
    prefix = hikari.find_prefix(config, binding) if binding else hikari.BOOTS_OWN
    if is_new := not binding and _is_taken(prefix, beside):
        prefix = f"app.{_kebab_case(name)}.hikari"
    written = {config.spelling(join(prefix, hikari.SIZE)): str(size)}
    unset: dict[str, object] = {}
    if timeout_s is not None:
        ms = 0 if timeout_s == UNBOUNDED else max(round(timeout_s * 1000), hikari.LEAST_TIMEOUT_MS)
        written[config.spelling(join(prefix, hikari.TIMEOUT))] = str(ms)
        unset = {"timeout_s": timeout_s} if ms and ms / 1000 != timeout_s else {}
    return Properties(prefix, written, unset, is_new, list_mates=config.list_around(prefix))


def _written(spec: "PoolSpec", loaded: Loaded, pool: Pool) -> Properties:
    config = loaded.config
    tried = [
        Properties(pool.prefix, each, _unset(spec, loaded, pool.prefix, each))
        for each in _proposals(spec, config, pool)
    ]
    best = min(tried, key=lambda each: len(each.unset))
    affects = []
    if boot.virtual_threads(config.with_values(best.values)).value != (
        boot.virtual_threads(config).value
    ):
        affects = [
            each.prefix
            for each in _pools(loaded)
            if "virtual" in each.keys and each.prefix != pool.prefix
        ]
    return replace(best, affects=tuple(affects), list_mates=config.list_around(pool.prefix))


def _proposals(spec: "PoolSpec", config: Config, pool: Pool) -> Iterator[dict[str, str]]:
    """Sets of keys that might give the pool, those that change the least first."""
    keys = pool.keys
    switch = {keys["virtual"]: "true"} if "virtual" in keys else {}
    is_virtual = bool(switch and boot.virtual_threads(config).value)
    if spec.executor == "virtual":
        caps = (keys.get(role, "") for role in ("limit", "max_connections"))
        yield switch | {key: "-1" for key in caps if key and config.get(key)}
        return
    if is_virtual and "limit" in keys:
        rejects = {keys["rejects"]: _text(spec.queue == 0)} if "rejects" in keys else {}
        yield {keys["limit"]: _text(spec.max)} | rejects
    if is_virtual and "accept_count" in keys:
        yield {keys["max_connections"]: _text(spec.max), keys["accept_count"]: _text(spec.queue)}
    texts = {
        "core": _text(spec.core),
        "max": _text(spec.max),
        "queue": _text(spec.queue),
        "keep_alive": _keep_alive_text(spec.keep_alive_s, pool),
        "policy": _policy_text(spec.policy, config, pool),
        "core_timeout": _text(spec.core_timeout),
        "prestart": _text(spec.prestart),
        "may_grow": _text(spec.max != spec.core),
        "threshold": _text(None if spec.queue is None else spec.queue + 1),
    }
    written = {keys[role]: text for role, text in texts.items() if role in keys and text}
    if is_virtual:
        yield {key: text for key, text in written.items() if key == keys["max"]}
        written |= dict.fromkeys(switch, "false")
    if pool.admission:
        # Idle connections count too, so max-connections is raised if need be, and never lowered.
        yield {key: text for key, text in written.items() if key != keys["queue"]}
        written[keys["queue"]] = _text(None if spec.queue is None else max(spec.queue, 1))
        yield written
        room = (spec.max or UNBOUNDED) + int(written[keys["queue"]]) + 1
        yield written | {keys["max_connections"]: str(min(room, JAVA_INT_MAX))}
    else:
        yield written
    if "queue_type" in keys:
        queue_type = "SynchronousQueue" if spec.queue == 0 else "LinkedBlockingQueue"
        yield written | {keys["queue_type"]: queue_type}


def _unset(
    spec: "PoolSpec", loaded: Loaded, prefix: str, written: dict[str, str]
) -> dict[str, object]:
    """The fields of `spec` that the pool does not have once the keys are written."""
    pool = _pool_at(replace(loaded, config=loaded.config.with_values(written)), prefix)
    wanted = _behaviour(spec)
    try:
        got = _behaviour(spec_of(pool))
    except InputError:  # It is unknown, or would not start, so no part of it can be vouched for.
        return wanted
    if any(finding.level == "error" for finding in pool.findings):
        return wanted
    if pool.keep_alive_s.value is None:
        got.pop("keep_alive_s", None)
    return {name: value for name, value in wanted.items() if got.get(name, ...) != value}


def _behaviour(spec: "PoolSpec") -> dict[str, object]:
    """Its fields, without those that can make no difference to such a pool."""
    idle = {"preset"}
    if not spec.core_timeout and spec.core == spec.max:
        idle.add("keep_alive_s")
    if spec.queue == 0 or spec.core == spec.max:
        idle.add("growth")
    if spec.queue == 0:
        idle.add("queue_kind")
    return {each.name: getattr(spec, each.name) for each in fields(spec) if each.name not in idle}


def _pools(loaded: Loaded) -> list[Pool]:
    survey = survey_of(loaded)
    return [*survey.listed, *survey.implicit]


def _pool_at(loaded: Loaded, prefix: str) -> Pool:
    return next(pool for pool in _pools(loaded) if canonical(pool.prefix) == canonical(prefix))


def _text(value: int | bool | None) -> str:
    return str(JAVA_INT_MAX if value is None else value).lower()


def _keep_alive_text(seconds: float, pool: Pool) -> str | None:
    if pool.keep_alive_unit:
        return str(round(seconds / float(values.UNIT_SECONDS[pool.keep_alive_unit])))
    if pool.keep_alive_s.value is None:  # Its unit is known only to the Java code.
        return None
    return f"{seconds:.0f}s" if seconds % 1 == 0 else f"{seconds * 1000:.0f}ms"


def _policy_text(policy: str, config: Config, pool: Pool) -> str:
    """In the style of the value that it replaces, which the Java code is known to take."""
    old = read_key(config, pool.keys.get("policy", ""), str.strip, "AbortPolicy").value
    old = old if old and pool.policy.value else "AbortPolicy"
    last = re.split(r"[.$]", old)[-1]
    words = policy.split("-") + (["policy"] if last.lower().endswith("policy") else [])
    if last.isupper() or last.islower():
        new = ("_" if last.isupper() or "_" in last else "-").join(words)
        new = new.upper() if last.isupper() else new
    else:
        new = last[0].islower() * words[0] + "".join(map(str.title, words[last[0].islower() :]))
    return old.removesuffix(last) + new


def _is_taken(prefix: str, beside: Sequence[Properties]) -> bool:
    return any(canonical(each.prefix) == canonical(prefix) for each in beside)


def _kebab_case(name: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", name.lower())) or "pool"
