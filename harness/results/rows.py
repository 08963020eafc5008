"""Turns runs into the rows of the CSV files."""

import math
from collections.abc import Mapping, Sequence

from harness.analysis.metrics import combine_each
from harness.analysis.run import Cell, Run
from harness.results.model import PoolResult, Row, Value
from harness.spec.pool import PoolSpec, show_bound
from harness.spec.profile import Profile

POOL_COLUMNS = ("pool", "core", "max", "queue", "policy", "engine", "load")
# Every result has these, in this order, even if all its runs failed.
METRIC_COLUMNS = (
    *("offered", "completed", "aborted", "discarded", "failed", "timed_out", "abandoned"),
    *("unfinished", "caller_ran", "rejection_rate", "loss_rate", "throughput_per_s"),
    *("latency_p50_ms", "latency_p95_ms", "latency_p99_ms", "wait_p99_ms"),
    *("peak_threads", "peak_queue", "peak_memory_mib", "lag_p99_ms"),
)


def run_row(run: Run, name: str, verdict: str | None) -> Row:
    """`verdict` is the pool's, over all its repeats, if it has one yet."""
    return {
        **_identity(name, run.cell, run.engine),
        "repeat": run.repeat + 1,
        "seed": run.seed,
        **_figures(dict.fromkeys(METRIC_COLUMNS, math.nan) | run.metrics),
        **_of_limited_kinds(run),
        "verdict": "failed" if run.error else verdict,
        "findings": " ".join(finding.code for finding in run.findings) or None,
        "machine": run.machine,
        "error": run.error,
    }


def kind_column(figure: str, kind: str) -> str:
    return f"{figure}[{kind}]"


def _of_limited_kinds(run: Run) -> Row:
    """kinds.csv has only means, and `compare` needs each run's figures to tell the noise."""
    limited = dict.fromkeys(each.of[0] for each in run.samples if len(each.of) == 1)
    return {
        kind_column(figure, kind): value
        for kind in limited
        for figure, value in _figures(run.kinds[kind]).items()
        if figure in ("offered", "completed", "throughput_per_s")
        or figure.startswith("latency_")
        or figure.endswith("_rate")
    }


def summary_row(result: PoolResult) -> Row:
    figures = dict.fromkeys(METRIC_COLUMNS, math.nan) | result.figures
    for check in result.judgement.checks:
        if not check.window and not check.clause.of:
            column = check.clause.column
            figures |= {f"{column}_low": check.low, f"{column}_high": check.high}
    codes = dict.fromkeys(finding.code for finding in result.judgement.findings)
    basis = "estimate" if result.engine == "sim" else "measured"
    return {
        **_identity(result.name, result.cell, result.engine),
        "repeats": result.repeats,
        **_figures(figures),
        "verdict": result.verdict,
        "findings": " ".join(codes) or None,
        "latency_basis": "lower bound" if result.lower_bounds else "complete",
        "memory_basis": None if math.isnan(figures["peak_memory_mib"]) else basis,
    }


def kind_rows(result: PoolResult, runs: Sequence[Run]) -> list[Row]:
    return [
        {**_identity(result.name, result.cell, result.engine), "kind": name, **_figures(figures)}
        for name, figures in combine_each([run.kinds for run in runs]).items()
    ]


def pool_rows(result: PoolResult, runs: Sequence[Run]) -> list[Row]:
    pools = dict(result.cell.setup.pools)
    is_set = result.cell.setup.target is None  # Metrics do not show all of a pool's settings.
    return [
        {
            **_of_part(result, name),
            **(
                _pool_columns(pools[name], pools[name].label)
                if is_set
                else _pool_columns(None, name)
            ),
            **_figures(each),
        }
        for name, each in combine_each([run.pools for run in runs]).items()
    ]


def resource_rows(profile: Profile, result: PoolResult, runs: Sequence[Run]) -> list[Row]:
    sizes = dict(result.cell.setup.resources)
    return [
        {
            **_of_part(result, name),
            "size": sizes[name],
            "limit": profile.resources[name].limit,
            **_figures(figures),
        }
        for name, figures in combine_each([run.resources for run in runs]).items()
    ]


def _of_part(result: PoolResult, name: str) -> Row:
    load = _tidy(result.cell.load)
    return {"setup": result.name, "engine": result.engine, "load": load, "name": name}


def _identity(name: str, cell: Cell, engine: str) -> Row:
    setup, pool = cell.setup, None if cell.setup.target else cell.pool
    # The setup's name serves if it is the pool's alone, with the options that tell it from another.
    shown = name if pool is None or name == pool.full_name else pool.label
    row = {**_pool_columns(pool, shown), "engine": engine, "load": _tidy(cell.load), "setup": name}
    return row | {"replicas": setup.replicas}


def _pool_columns(pool: PoolSpec | None, name: str) -> Row:
    settings: list[Value] = [None] * 4
    if pool is not None:
        settings = [pool.core, show_bound(pool.max), show_bound(pool.queue), pool.policy]
    return dict(zip(POOL_COLUMNS, (name, *settings), strict=False))


def _figures(metrics: Mapping[str, float]) -> Row:
    # Times were sorted in single precision, so their further digits mean nothing.
    return {
        column: _tidy(value, 7 if column.endswith(("_ms", "_low", "_high", "_mib", "_s")) else 12)
        for column, value in metrics.items()
    }


def _tidy(value: float, digits: int = 12) -> Value:
    if math.isnan(value):
        return None
    rounded = float(f"{value:.{digits}g}")
    return int(rounded) if rounded.is_integer() else rounded
