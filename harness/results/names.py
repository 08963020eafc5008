"""What a result calls each of its setups."""

from collections import Counter
from collections.abc import Iterable

from harness.spec.pool import PoolSpec
from harness.spec.setup import Setup
from harness.spec.units import format_count


def setup_names(setups: Iterable[Setup]) -> dict[Setup, str]:
    """A lone pool goes by its label. Beyond that, a name has what tells it from the others."""
    distinct = list(dict.fromkeys(setups))
    labels = _pool_labels(pool for setup in distinct for pool in setup.specs)
    parts = {setup: _parts(setup, labels) for setup in distinct}
    differing = (
        {key for key in parts[distinct[0]] if len({each[key] for each in parts.values()}) > 1}
        if distinct
        else set()
    )
    names = {}
    for setup, own in parts.items():
        shown = (
            differing if differing and len(setup.pools) > 1 else {*differing, *dict(setup.pools)}
        )
        names[setup] = setup.target or ", ".join(text for key, text in own.items() if key in shown)
    return names


def _pool_labels(pools: Iterable[PoolSpec]) -> dict[PoolSpec, str]:
    """With its options where two would otherwise read the same."""
    distinct = dict.fromkeys(pools)
    labels = Counter(pool.label for pool in distinct)
    return {pool: pool.full_name if labels[pool.label] > 1 else pool.label for pool in distinct}


def _parts(setup: Setup, labels: dict[PoolSpec, str]) -> dict[object, str]:
    several = len(setup.pools) > 1
    return {
        **{name: f"{name}=" * several + labels[pool] for name, pool in setup.pools},
        **{name: f"{name}={size}" for name, size in setup.resources},
        ("replicas",): format_count(setup.replicas, "replica"),
        ("cpus",): format_count(setup.cores, "CPU"),
    }
