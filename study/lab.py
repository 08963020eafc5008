"""What the questions share: the pool, the SLO, the tasks, and how runs are played."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

import harness
from harness.analysis.verdict import Verdict
from harness.results.model import PoolResult, Row
from harness.runner.progress import Progress

T = TypeVar("T")
R = TypeVar("R")
Profile = dict[str, Any]

CORE, MAX, QUEUE = 10, 50, 200
POOL = f"{CORE}/{MAX}/{QUEUE}"
UNBOUNDED = f"{CORE}/{MAX}/unbounded"
P99_LIMIT_MS = 1000
TYPICAL_MEDIAN_MS = 80
TAIL = 5  # A task's p99, over its median.


@dataclass(frozen=True)
class Outcome:
    """One pool at one load: its verdict, and its row of the summary."""

    result: PoolResult
    row: Row

    @property
    def pool(self) -> str:
        return self.result.name

    @property
    def load(self) -> float:
        return self.result.cell.load

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def backed(self) -> bool:
        return self.verdict == "backed"

    @property
    def fails_later(self) -> bool:
        """Whether only the long run refutes it."""
        return self.verdict == "refuted" and self.result.long_run is not None

    @property
    def doubts(self) -> list[str]:
        """The codes of the findings that leave it inconclusive."""
        findings = self.result.judgement.findings if self.verdict == "inconclusive" else ()
        return [finding.code for finding in findings if finding.effect == "blocks"]

    def __getitem__(self, column: str) -> Any:
        return self.row[column]


@dataclass(frozen=True)
class Lab:
    engine: str = "jvm"  # Of the runs that count as real.
    repeats: int = 5
    scale: float = 1.0  # Below 1, stages are shorter and heaps smaller: for a try-out only.
    progress: Progress = field(default_factory=Progress)

    def stage(self, rate_per_s: float, length_s: float, **more: object) -> dict[str, object]:
        return {"rate": f"{rate_per_s:g}/s", "for": f"{length_s * self.scale:g}s", **more}

    def sweep(
        self,
        profile: Profile,
        pools: Sequence[str],
        loads: Sequence[float] = (1,),
        engine: str | None = None,
    ) -> harness.Result:
        result = harness.sweep(
            profile,
            pools,
            load=loads,
            engine=engine or self.engine,
            repeats=self.repeats,
            fixes=False,
        )
        for row in result.run_rows:
            if row.get("error"):
                raise harness.RunError(f"a run of {row['pool']} failed: {row['error']}")
        return result

    def play(
        self,
        profile: Profile,
        pools: Sequence[str],
        loads: Sequence[float] = (1,),
        engine: str | None = None,
    ) -> list[Outcome]:
        """In the order of `pools`, and for each in the order of `loads`."""
        return outcomes(self.sweep(profile, pools, loads, engine))


def outcomes(result: harness.Result) -> list[Outcome]:
    return list(map(Outcome, result.pools, result.summary_rows))


def side_by_side(play: Callable[[T], R], cases: Iterable[T]) -> list[R]:
    """One sweep takes one profile, and real runs mostly wait, so several sweeps go at once."""
    with ThreadPoolExecutor() as threads:
        return list(threads.map(play, cases))


def waiting(median_ms: float = TYPICAL_MEDIAN_MS) -> dict[str, object]:
    return {"wait": {"median": f"{median_ms:g}ms", "p99": f"{median_ms * TAIL:g}ms"}}


def profile_of(arrivals: Sequence[object], step: object, **more: object) -> Profile:
    return {"arrivals": arrivals, "steps": [step], "slo": {"p99": f"{P99_LIMIT_MS}ms"}, **more}
