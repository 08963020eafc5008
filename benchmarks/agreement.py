"""How closely the engines agree. Run as a module, it prints every figure."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import harness
from benchmarks.figure import Figure
from harness.spec.profile_file import load_profile
from tests.support import level

ENGINES = ("jvm", "python", "sim")
P50, P99, LOSS = "latency_p50_ms", "latency_p99_ms", "loss_rate"
PLAIN = {
    "steady": ["10/50/200", "10/10/0", "cached", "tomcat"],
    "burst": ["10/50/200", "25/50/500", "50/50/200"],
    "ramp": ["10/50/200", "fixed/25"],
    "overload": ["50/50/20", "10/50/200:discard-oldest", "20/20/20:caller-runs"],
    "heavy-tail": ["10/50/20", "8/8/10:discard"],
    "2,000/s of 5 ms": ["10/10/0", "8/8/100"],
}
FEATURES = [
    *("database", "slow-dependency", "outage", "mixed", "caller-runs", "retry-storm", "outbox"),
    *("nested", "shutdown", "out-of-memory", "cpu-bound"),
]
OVER_HTTP = {"steady": ["10/50/200", "10/10/0", "cached"], "heavy-tail": ["8/8/10:discard"]}


@dataclass(frozen=True)
class Case:
    workload: str
    pool: str
    rows: dict[str, dict[str, Any]]  # By engine: the means of five repeats.

    def gap(self, engine: str, reference: str, column: str) -> float:
        """In points of loss, or percent of latency."""
        ours, theirs = self.rows[engine][column], self.rows[reference][column]
        return 100 * abs(ours - theirs if column == LOSS else ours / theirs - 1)


def play(workload: str, pools: list[str] | None, engines: tuple[str, ...] = ENGINES) -> list[Case]:
    profile = level(2000, 5, {"exponential": "5ms"}) if workload[0].isdigit() else workload
    rows = [harness.check(profile, pools, engine=each, repeats=5).summary_rows for each in engines]
    return [
        Case(workload, str(same[0]["pool"]), dict(zip(engines, same, strict=True)))
        for same in zip(*rows, strict=True)
    ]


def groups() -> Iterator[tuple[str, list[Case], dict[str, float]]]:
    """A title, its cases, and the gap allowed in each column. The first engine is the reference."""
    plain = [case for name, pools in PLAIN.items() for case in play(name, pools)]
    yield "plain workloads", plain, {LOSS: 1.5, P50: 10, P99: 10}
    waiting = [name for name in FEATURES if not load_profile(name).uses_cpu]
    with ThreadPoolExecutor(3) as side_by_side:
        played = dict(
            zip(waiting, side_by_side.map(play, waiting, [None] * len(waiting)), strict=True)
        )
    features = [case for name in FEATURES for case in played.get(name) or play(name, None)]
    yield "contended workloads", features, {LOSS: 2, P99: 15}
    http = [
        case for name, pools in OVER_HTTP.items() for case in play(name, pools, ("python", "http"))
    ]
    yield "over HTTP", http, {LOSS: 2, P99: 10}


def worst_gaps(title: str, cases: list[Case], allowed: dict[str, float]) -> Iterator[Figure]:
    reference, *others = cases[0].rows
    for engine in others:
        for column, most in allowed.items():
            gap, where = max(
                (case.gap(engine, reference, column), f"{case.workload}, {case.pool}")
                for case in cases
            )
            name = f"{engine} against {reference}, {title}: {column}"
            yield Figure(
                name,
                gap,
                "points" if column == LOSS else "%",
                None,
                most,
                f"worst of {len(cases)}: {where}",
            )


def measure() -> Iterator[Figure]:
    for group in groups():
        yield from worst_gaps(*group)


def print_tables() -> None:
    for title, cases, allowed in groups():
        print(f"\n{title}, as {' / '.join(cases[0].rows)}:\n")
        print("| Workload | Pool | Loss, % | p50, ms | p99, ms |\n| --- | --- | --- | --- | --- |")
        for case in cases:
            cells = (
                " / ".join(f"{row[column] * scale:.{digits}f}" for row in case.rows.values())
                for column, scale, digits in ((LOSS, 100, 1), (P50, 1, 1), (P99, 1, 0))
            )
            print(f"| {case.workload} | `{case.pool}` | {' | '.join(cells)} |")
        for figure in worst_gaps(title, cases, allowed):
            print(f"{figure.name}: {figure.value:.2f} {figure.unit} ({figure.detail})", flush=True)


if __name__ == "__main__":
    print_tables()
