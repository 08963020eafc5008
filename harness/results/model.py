"""A finished result: all that reports are drawn from."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from harness.analysis.breakdown import Breakdown
from harness.analysis.causes import Cause
from harness.analysis.findings import Code
from harness.analysis.fixes import Fixes
from harness.analysis.long_run import LongRun
from harness.analysis.run import Cell, Metrics
from harness.analysis.series import Series
from harness.analysis.verdict import Judgement, Verdict, worst
from harness.engines.own.timing import TaskTimes
from harness.errors import InputError
from harness.results.answers import Answer, StoredAnswer
from harness.results.stored import Stored
from harness.spec.profile import Profile
from harness.spec.slo import Clause

# Raise it, and add to `migration`, when a stored file changes shape.
# 1: a row is one pool, and its reasons are sentences.
# 2: a row is a setup, and its reasons are data.
FORMAT_VERSION = 2

Value = str | int | float | None  # None is an empty cell: not measured, or not known.
Row = dict[str, Value]


class Manifest(Stored):
    """manifest.json: what was asked, and of which machine. Written before any load starts."""

    format_version: int = FORMAT_VERSION
    kind: str  # The command: check, sweep, size, capacity or load.
    command: str  # Repeats the result.
    created: str
    profile_name: str
    profile: dict[
        str, Any
    ]  # As written, with its bindings resolved. `Profile.model_validate` reads it.
    duration_s: float
    slo: tuple[Clause, ...]
    engine: str
    engine_facts: dict[str, str]  # Such as the JVM's version and options.
    seed: int  # Repeat r draws its tasks from the seeds [seed, r].
    streams: int = 1  # Results with the same seed have the same tasks only if this is the same too.
    repeats: int  # As planned; `check` may add more.
    versions: dict[str, str]
    machine: dict[str, str | int]
    workload_digest: str  # Of the profile without its description, SLO and pools.
    plan_digest: str  # Of everything that `--resume` must find unchanged.
    notes: tuple[str, ...] = ()  # Such as the grid cells that were skipped.


class Prose(Stored):
    """The sentences that a result of format 1 stored in place of the facts behind them."""

    explanation: tuple[str, ...]
    advice: tuple[str, ...]
    findings: dict[Code, str]


class PoolResult(Stored):
    """The verdict on one setup at one load, with the facts that `harness.wording` tells."""

    name: str  # The `setup` column.
    cell: Cell
    engine: str
    repeats: int
    judgement: Judgement
    lower_bounds: bool  # Tasks were left unfinished, so the true percentiles are higher.
    curve_ms: dict[float, float]  # Latency by percentile: the mean over the repeats.
    figures: Metrics = {}  # As in summary.csv.
    causes: tuple[Cause, ...] = ()  # For each limit that is broken, the decisive one first.
    # Where the time of the slow tasks went, for the limit on latency that fared worst.
    breakdown: Breakdown | None = None
    long_run: LongRun | None = None  # None if it was not played.
    fixes: Fixes | None = None  # None if none were looked for.
    series: Series | None = None  # The first repeat over time.
    long_series: Series | None = None  # The long run that fared worst. Featured rows have it.
    task_times: TaskTimes | None = None  # If the tasks were the user's own code.
    prose: Prose | None = None

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict


class Verdicts(Stored):
    """verdicts.json."""

    pools: tuple[PoolResult, ...]
    # Indexes of the few pools worth plotting and explaining, the one under test first.
    featured: tuple[int, ...]
    under_test: tuple[int, ...] = ()  # The rows of the setup that the user or the profile named.
    answer: StoredAnswer | None = None


@dataclass(frozen=True, repr=False)
class Evidence:
    manifest: Manifest
    verdicts: Verdicts
    summary_rows: list[Row]  # In the order of `pools`.
    run_rows: list[Row]
    kind_rows: list[Row] = field(default_factory=list)  # Per setup and kind of task.
    pool_rows: list[Row] = field(default_factory=list)  # Per setup and pool.
    resource_rows: list[Row] = field(default_factory=list)
    folder: Path | None = None

    @classmethod
    def of(cls, other: "Evidence") -> Self:
        return cls(**{each.name: getattr(other, each.name) for each in fields(other)})

    @cached_property
    def pools(self) -> tuple[PoolResult, ...]:
        return self.verdicts.pools

    @cached_property
    def profile(self) -> Profile:
        """Without the rows of a replay, which are not stored."""
        try:
            return Profile.model_validate(self.manifest.profile)
        except ValidationError as error:
            raise InputError(
                f"{(self.folder or Path()) / 'manifest.json'}: its profile is damaged "
                f"({error.errors()[0]['msg']}). Restore the file, or run its command again."
            ) from None

    @cached_property
    def answer(self) -> Answer | None:
        """Its words are in `harness.wording.answers`."""
        return self.verdicts.answer

    @property
    def verdict(self) -> Verdict:
        """A search's own, or else the worst of the pools'."""
        answer = self.verdicts.answer
        return answer.verdict if answer else worst(pool.verdict for pool in self.pools)
