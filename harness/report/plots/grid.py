"""Lays a result's rows out as the panels, rows and columns of a heat map."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.report import facts
from harness.report.plots.labels import users_text
from harness.results.model import Evidence, PoolResult
from harness.spec.pool import POLICIES, PoolSpec

MOST_PANELS = 24
MOST_LISTED = 40
_FEWEST_IN_GRID = 4
_LEAST_FILLED = 0.25


@dataclass(frozen=True)
class Layout:
    row_title: str
    column_title: str
    rows: Sequence[str]
    columns: Sequence[str]
    panels: Sequence[str]
    places: dict[int, tuple[int, int, int]]  # The panel, row and column of each result row.
    shared: str = ""  # The settings that all the cells have in common.
    run: int = 1  # How many panels in a row differ only in their last setting.


@dataclass(frozen=True)
class _Axis:
    name: str
    value: Callable[[PoolResult], float]
    show: Callable[[float], str]


def _bound(size: int | None) -> float:
    return math.inf if size is None else size


def _show_bound(size: float) -> str:
    return "∞" if math.isinf(size) else f"{size:,.0f}"


def _pool(result: PoolResult) -> PoolSpec:
    assert result.cell.pool, "Only a pool's settings form a grid."
    return result.cell.pool


def _resource(at: int, name: str) -> _Axis:
    return _Axis(users_text(name, 20), lambda each: each.cell.setup.resources[at][1], _show_bound)


_THREADS = _Axis("core = max", lambda each: _pool(each).core, _show_bound)
_CORE = _Axis("core", _THREADS.value, _show_bound)
_MAX = _Axis("max", lambda each: _bound(_pool(each).max), _show_bound)
_QUEUE = _Axis("queue", lambda each: _bound(_pool(each).queue), _show_bound)
_POLICY = _Axis(
    "policy", lambda each: POLICIES.index(_pool(each).policy), lambda at: POLICIES[int(at)]
)
_REPLICAS = _Axis("replicas", lambda each: each.cell.setup.replicas, _show_bound)
_LOAD = _Axis("load", lambda each: each.cell.load, facts.show_load)


def lay_out(evidence: Evidence) -> Layout:
    """A grid if the pools form one, or else a list of them. Either may leave some out."""
    order = list(dict.fromkeys([*facts.featured(evidence), *facts.ranked(evidence)]))
    return _as_grid(evidence.pools, order) or _as_list(evidence, order)


def _told_by_sizes(pool: PoolSpec, usual: PoolSpec) -> bool:
    return pool.preset is None or (pool.executor, pool.growth) == (usual.executor, usual.growth)


def _as_grid(pools: Sequence[PoolResult], order: Sequence[int]) -> Layout | None:
    if any(each.cell.pool is None for each in pools):
        return None
    varies = len({_pool(each) for each in pools}) > 1
    cells = [each for each in pools if _pool(each).preset is None or not varies]
    if len({each.name for each in cells}) < _FEWEST_IN_GRID:
        return None
    # Where a preset has the sizes of a grid cell, the cell keeps its place.
    members = sorted(
        (at for at in order if _told_by_sizes(_pool(pools[at]), _pool(cells[0]))),
        key=lambda at: _pool(pools[at]).preset is not None,
    )
    fixed = all(_pool(pools[at]).core == _pool(pools[at]).max for at in members)
    resources = [_resource(at, name) for at, (name, _) in enumerate(pools[0].cell.setup.resources)]
    shared = [each for each in (*resources, _REPLICAS) if len({*map(each.value, pools)}) > 1]
    sizes = [*([_THREADS] if fixed else [_CORE, _MAX]), _QUEUE, _POLICY]
    axes = [*sizes * varies, *shared, _LOAD]
    if len(axes) < 2:
        return None
    values = {axis: sorted({axis.value(pools[at]) for at in members}) for axis in axes}
    # Policy names are too long for ticks, so they title panels.
    longest = sorted((a for a in axes if a is not _POLICY), key=lambda axis: -len(values[axis]))[:2]
    down, across = sorted(longest, key=axes.index)
    if len(values[down]) > MOST_LISTED > len(values[across]):  # A long axis reads better across.
        down, across = across, down
    outer = [axis for axis in axes if axis not in longest and len(values[axis]) > 1]
    same = [axis for axis in axes if axis not in (*longest, *outer)]
    same = [axis for axis in same if axis is not _LOAD or values[axis] != [1]]
    panel_of = {at: tuple(axis.value(pools[at]) for axis in outer) for at in members}
    panels = sorted(list(dict.fromkeys(panel_of.values()))[:MOST_PANELS])
    rank = {axis: {value: at for at, value in enumerate(values[axis])} for axis in longest}
    taken: dict[tuple[int, int, int], int] = {}
    for at in members:
        if panel_of[at] in panels:
            row, column = (rank[axis][axis.value(pools[at])] for axis in (down, across))
            taken.setdefault((panels.index(panel_of[at]), row, column), at)
    room = len(panels) * len(values[down]) * len(values[across])
    if len(taken) < _LEAST_FILLED * room and len(pools) <= MOST_LISTED:
        return None
    return Layout(
        row_title=down.name,
        column_title=across.name,
        rows=[down.show(value) for value in values[down]],
        columns=[across.show(value) for value in values[across]],
        panels=[_panel_title(outer, panel) for panel in panels],
        places={at: place for place, at in taken.items()},
        shared=_panel_title(same, [values[axis][0] for axis in same]),
        run=len(values[outer[-1]]) if len(outer) > 1 else 1,
    )


def _panel_title(outer: Sequence[_Axis], values: Sequence[float]) -> str:
    return ", ".join(
        axis.show(value) if axis is _POLICY else f"{axis.name} {axis.show(value)}"
        for axis, value in zip(outer, values, strict=True)
    )


def _as_list(evidence: Evidence, order: Sequence[int]) -> Layout:
    pools = evidence.pools
    kept = list(dict.fromkeys(pools[at].name for at in order))[:MOST_LISTED]
    names = [name for name in facts.verdicts_by_pool(evidence) if name in kept]
    loads = sorted({each.cell.load for each in pools})
    return Layout(
        row_title="",
        column_title="load" if len(loads) > 1 else "",
        rows=names,
        columns=[facts.show_load(load) for load in loads] if len(loads) > 1 else [""],
        panels=[""],
        places={
            at: (0, names.index(each.name), loads.index(each.cell.load))
            for at, each in enumerate(pools)
            if each.name in kept
        },
    )
