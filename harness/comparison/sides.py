"""One setup at one load, in one of the two results."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from harness.analysis.checks import Check
from harness.results.model import Evidence, Manifest, PoolResult, Row
from harness.spec.slo import Clause


@dataclass(frozen=True)
class Side:
    row: PoolResult
    runs: Sequence[Row]
    manifest: Manifest

    @property
    def draws(self) -> tuple[int, int]:
        """Two sides play the same tasks in a repeat only if this is the same."""
        return self.manifest.streams, self.manifest.seed

    def values(self, column: str) -> dict[object, float]:
        """By draws and repeat, for the runs that measured it."""
        return {
            (self.manifest.streams, run["seed"], run["repeat"]): value
            for run in self.runs
            if isinstance(value := run.get(column), int | float) and math.isfinite(value)
        }

    def mean(self, column: str) -> float:
        return fmean(self.values(column).values() or [0.0])

    def check(self, like: Clause, *, long: bool = False) -> Check | None:
        """Of the same figure and tasks, whatever its limit: over the repeats, or the long run."""
        whole = [each for each in self.row.judgement.checks if not each.window]
        checks = self.row.long_run.checks if long and self.row.long_run else whole
        same = (c for c in checks if (c.clause.column, c.clause.of) == (like.column, like.of))
        return next(same, None)


def sides_of(result: Evidence, name: str | None = None) -> dict[str, Side]:
    """By the `setup` column, or by `name` in its place, and by load."""
    runs = iter(result.run_rows)
    # A search can hold a setup twice: as simulated, and as confirmed.
    times = Counter((row.name, row.cell.load) for row in result.verdicts.pools)
    sides = {}
    for row in result.verdicts.pools:
        load = "" if row.cell.load == 1 else f" at load {row.cell.load:.12g}"
        engine = f" on {row.engine}" if times[row.name, row.cell.load] > 1 else ""
        own = list(islice(runs, row.repeats))
        sides[f"{name or row.name}{load}{engine}"] = Side(row, own, result.manifest)
    return sides
