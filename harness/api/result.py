"""What the API's functions return."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.analysis.verdict import Verdict, worst
from harness.results.answers import ToldAnswer
from harness.results.files import columns_of
from harness.results.measured import measured_profile, overall_times
from harness.results.model import Evidence, PoolResult, Row
from harness.wording.account import account_of
from harness.wording.answers import answer_of
from harness.wording.own_code import FIRST_TRACE

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class ExplainedPool(PoolResult):
    """A row of a result, with its sentences."""

    explanation: tuple[str, ...]  # The decisive one first.
    advice: tuple[str, ...]  # With the fixes that were played.
    warnings: tuple[str, ...]  # Settings that have no effect.


class Result(Evidence):
    """The verdicts, tables and plots of one profile."""

    @cached_property
    def pools(self) -> tuple[ExplainedPool, ...]:
        accounts = ((row, account_of(self.profile, row)) for row in self.verdicts.pools)
        return tuple(
            ExplainedPool.model_construct(
                **dict(row),
                explanation=told.reasons,
                advice=told.advice + told.fixes,
                warnings=told.warnings,
            )
            for row, told in accounts
        )

    @cached_property
    def answer(self) -> ToldAnswer | None:
        """Of `size` and `capacity`."""
        return answer_of(self)

    @property
    def backed(self) -> bool:
        return self.verdict == "backed"

    @property
    def explanation(self) -> str:
        """Why, in plain words: a search's answer, or a paragraph for each featured pool."""
        if self.answer:
            return "\n".join([self.answer.headline, *self.answer.paragraphs])
        paragraphs = []
        for pool in [self.pools[index] for index in self.verdicts.featured] or self.pools[:1]:
            told = account_of(self.profile, pool)
            verdict = "; ".join([f"{pool.name} is {pool.verdict}", *told.qualifiers])
            sentences = [f"{verdict}.", *told.reasons, *told.warnings, *told.advice, *told.fixes]
            paragraphs.append(" ".join(sentences))
        if (times := overall_times(self)) and times.first_trace:
            paragraphs += [FIRST_TRACE, times.first_trace]
        return "\n".join(paragraphs)

    @property
    def fixes(self) -> list[dict[str, Any]]:
        """For the first setup that needed any: its `setting`, `value` and `verdict`, best first."""
        rows = (self.verdicts.pools[index] for index in self.verdicts.featured)
        found = next((row.fixes.found for row in rows if row.fixes), ())
        return [{"setting": f.setting.label, "value": f.value, "verdict": f.verdict} for f in found]

    @cached_property
    def summary(self) -> "DataFrame":
        """A row for each pool and load, as in summary.csv."""
        return to_frame(self.summary_rows)

    @cached_property
    def runs(self) -> "DataFrame":
        """A row for each run, as in runs.csv."""
        return to_frame(self.run_rows)

    @cached_property
    def kinds(self) -> "DataFrame":
        """A row for each pool and kind of task in a mix, as in kinds.csv."""
        return to_frame(self.kind_rows)

    @cached_property
    def pool_figures(self) -> "DataFrame":
        """A row for each setup and pool, as in pools.csv."""
        return to_frame(self.pool_rows)

    @cached_property
    def resource_figures(self) -> "DataFrame":
        """A row for each setup and resource, as in resources.csv."""
        return to_frame(self.resource_rows)

    @property
    def measured_profile(self) -> dict[str, Any] | None:
        """After a run of your own `task`: the profile, with the measured times as its steps."""
        return measured_profile(self)

    def figures(self) -> "dict[str, Figure]":
        """The report's plots, by name."""
        from harness.report.publish import figures

        return figures(self)

    @property
    def report_path(self) -> Path | None:
        return self.folder / "report.html" if self.folder else None

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "verdict": self.verdict,
            "profile": self.manifest.profile_name,
            "engine": self.manifest.engine,
            **({} if self.answer else {"fixes": self.fixes}),
            **(self.answer.data if self.answer else {}),
            "explanation": self.explanation,
            "notes": list(self.manifest.notes),
            "summary": json_rows(self.summary_rows),
            **({"kinds": json_rows(self.kind_rows)} if self.kind_rows else {}),
            **({"pool_figures": json_rows(self.pool_rows)} if self.pool_rows else {}),
            **({"resource_figures": json_rows(self.resource_rows)} if self.resource_rows else {}),
            "folder": str(self.folder) if self.folder else None,
        }

    def __repr__(self) -> str:
        return f"<Result of {self.manifest.kind} {self.manifest.profile_name}: {self.verdict}>"


@dataclass(frozen=True)
class Decisions:
    """The results of several profiles that were checked together."""

    results: tuple[Result, ...]

    @property
    def verdict(self) -> Verdict:
        """The worst of them."""
        return worst(result.verdict for result in self.results)

    @property
    def summary(self) -> "DataFrame":
        return to_frame(self._summary_rows)

    def to_json(self) -> dict[str, Any]:
        if len(self.results) == 1:
            return self.results[0].to_json()
        each = [result.to_json() for result in self.results]
        return {"verdict": self.verdict, "summary": json_rows(self._summary_rows), "results": each}

    @property
    def _summary_rows(self) -> list[Row]:
        return [
            {"profile": result.manifest.profile_name, **row}
            for result in self.results
            for row in result.summary_rows
        ]


def to_frame(rows: Sequence[Row]) -> "DataFrame":
    import pandas as pd  # The commands never need it, and it is slow to import.

    filled = [
        {key: math.nan if value is None else value for key, value in row.items()} for row in rows
    ]
    return pd.DataFrame(filled, columns=columns_of(rows))


def json_rows(rows: Sequence[Row]) -> list[Row]:
    """JSON has no infinity, so the open end of an interval is null."""
    return [
        {key: None if value == math.inf else value for key, value in row.items()} for row in rows
    ]
