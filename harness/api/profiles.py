"""Opens a profile, with its bindings to Spring configurations resolved."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from harness.spec.pool import PoolSpec, parse_pool
from harness.spec.profile import Profile
from harness.spec.profile_file import ProfileLike, load_profile
from harness.spec.units import parse_duration

Notify = Callable[[str], None]


def open_profile(
    profile: ProfileLike,
    spring_profile: str | None = None,
    notify: Notify = lambda text: None,
    *,
    needs_steps: bool = True,
) -> Profile:
    """`spring_profile` is for the bindings that name none of their own."""
    bind = partial(_bind, spring_profile, notify)
    return load_profile(profile, bind=bind, needs_steps=needs_steps)


def has_bindings(profile: Profile) -> bool:
    return any(
        each.read_from for each in (*profile.pool_entries.values(), *profile.resources.values())
    )


def _bind(
    spring_profile: str | None, notify: Notify, what: str, entry: Mapping[str, Any], folder: Path
) -> dict[str, str]:
    from harness.importers import spring  # Most profiles have no use for it.

    profiles = entry.get("spring_profile") or spring_profile
    binding = spring.Binding.parse(entry["spring"], folder, profiles and str(profiles))
    found = {"spring_profile": str(profiles)} if profiles else {}
    if what == "pool":
        keep_alive_s = parse_duration(entry["keep_alive"]) if "keep_alive" in entry else None
        return found | _as_keys(spring.read_pool(binding, keep_alive_s=keep_alive_s, notify=notify))
    connections = spring.read_connections(binding, notify=notify)
    timeout = {} if connections.timeout_s is None else {"timeout": f"{connections.timeout_s:.15g}s"}
    return found | {"size": str(connections.size)} | timeout


def _as_keys(pool: PoolSpec) -> dict[str, str]:
    """The keys of a `PoolEntry` that is this very pool."""
    usual = parse_pool(pool.label)
    options = {
        "keep_alive": (f"{pool.keep_alive_s:.15g}s", pool.keep_alive_s != usual.keep_alive_s),
        "core_timeout": (str(pool.core_timeout).lower(), pool.core_timeout != usual.core_timeout),
        "prestart": (str(pool.prestart).lower(), pool.prestart != usual.prestart),
        "growth": (pool.growth, pool.growth != usual.growth),
        "queue_kind": (pool.queue_kind, pool.queue_kind != usual.queue_kind),
    }
    return {"sizes": pool.label} | {
        key: text for key, (text, differs) in options.items() if differs
    }
