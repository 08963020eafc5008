"""Works out which setups a call of `size` may choose from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from harness.api.choosing import Choices
from harness.api.options import read_model
from harness.errors import InputError
from harness.search.space import PoolDial, Space
from harness.spec.grid import Grid
from harness.spec.pool import PoolSpec, parse_pool

MOST_THREADS = 512
QUEUE_LADDER = (0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000)
_PLAIN = PoolSpec(1, 1, 0)


def read_space(
    choices: Choices, varied: Sequence[str], axes: Mapping[str, object]
) -> tuple[Space, list[str]]:
    """With notes on the cells of the grid that were skipped."""
    profile, grid = choices.profile, read_model(Grid, axes)
    for name in (name for name, given in choices.pools.items() if len(given) > 1):
        raise InputError(
            f"--pool or --spring is given twice for `{name}`, and size starts from one pool. "
            "Leave one out, or compare them with `sweep`."
        )
    dials, notes = [], []
    for name in dict.fromkeys(varied):
        kind = _kind(choices, name)
        if _has_sizes(kind):
            pools, skipped = _candidates(kind, grid)
            dials.append(PoolDial.of(name, (choices.configured(name, each) for each in pools)))
            notes += skipped
    resources = {name: sorted(sizes) for name, sizes in choices.resources.items()}
    replicas = sorted(choices.replicas)
    if not dials and len(replicas) == 1 and not resources:
        raise InputError(
            f"{profile.source.argument}: a pool such as virtual or cached has no size to find. "
            "Name another with --pool, or give a range to --resource or --replicas."
        )
    base = replace(choices, resources={}, replicas=replicas[:1]).setups(
        (choices.named or [choices.written or _PLAIN])[:1]
    )[0]
    return Space(profile, base, dials, resources, replicas), list(dict.fromkeys(notes))


def _kind(choices: Choices, name: str) -> PoolSpec:
    """A pool that the service names keeps its kind. A profile's lone `pool` is only a guess."""
    profile = choices.profile
    if given := choices.pools.get(name):
        return given[0]
    entry = profile.pool_entries.get(name)
    return entry.apply(entry.written) if entry and (profile.pools or entry.read_from) else _PLAIN


def _has_sizes(kind: PoolSpec) -> bool:
    return kind.executor not in ("virtual", "per-task") and kind.preset != "cached"


def _candidates(kind: PoolSpec, given: Grid) -> tuple[list[PoolSpec], list[str]]:
    most = max(MOST_THREADS, 2 * (kind.max or 0)) if (kind.max or 0) < 5_000 else MOST_THREADS
    sizes = () if given.core or given.max else tuple(range(1, most + 1))
    # These have no queue size of their own to set.
    keeps_queue = kind.growth == "threads-first" or kind.preset not in (None, "spring-boot")
    queues = (kind.queue,) if keeps_queue else QUEUE_LADDER
    usual = Grid.model_construct(max=sizes, queue=queues, policy=(kind.policy,))
    cells, notes = given.over(usual).pools()
    return [_as_kind(kind, cell, has_core=bool(given.core)) for cell in cells], notes


def _as_kind(kind: PoolSpec, cell: PoolSpec, *, has_core: bool) -> PoolSpec:
    if kind == _PLAIN:
        return cell
    if kind.executor != "thread-pool":
        return kind.resized(cell.core, cell.max, cell.queue)
    core = cell.core if has_core or kind.growth != "threads-first" else min(kind.core, cell.core)
    pool = replace(kind, core=core, max=cell.max, queue=cell.queue, policy=cell.policy, preset=None)
    family = (kind.preset or "").partition("/")[0].replace("single", "fixed")
    if family in ("fixed", "tomcat") and cell.max:
        preset = parse_pool(f"{family}/{cell.max}")
        if (preset.core, preset.queue, preset.policy) == (core, cell.queue, cell.policy):
            return replace(pool, preset=preset.preset)
    # A factory's keep-alive of zero is no choice of the user's.
    return replace(pool, keep_alive_s=_PLAIN.keep_alive_s) if family == "fixed" else pool
