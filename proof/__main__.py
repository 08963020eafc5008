"""`python -m proof [mechanics] [predictions]` measures those anew, and rewrites docs/proof.md.

With neither, the stored measurements are kept, and only the model is played again.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import harness
from harness.analysis.run import Run
from harness.analysis.verdict import judge
from harness.api.profiles import open_profile
from harness.engines.base import Watch
from harness.engines.sim.engine import SimEngine
from harness.spec.profile import Profile
from proof import shop
from proof.page import Figures, Row, write_page
from proof.setups import COLD_STARTS, MECHANICS, PREDICTIONS, Setup

DATA = Path(__file__).with_name("measured")
SCRAPES = (DATA / "calm-before.txt", DATA / "calm-after.txt")
_DRAWS = 40  # Of the tasks' times, for each of the real runs' arrivals.


def figures_of(profile: Profile, setup: Setup, runs: Sequence[Run]) -> dict[str, Any]:
    return {
        "p99_ms": [round(run.metrics["latency_p99_ms"], 1) for run in runs],
        "loss": [round(run.metrics["loss_rate"], 5) for run in runs],
        "lag_p99_ms": [round(run.metrics["lag_p99_ms"], 1) for run in runs],
        "verdict": judge(shop.changed(profile, setup)[0], runs).verdict,
    }


def measure(name: str, setups: Sequence[Setup]) -> None:
    starts = []
    for start in range(COLD_STARTS):
        print(f"{name}: cold start {start + 1} of {COLD_STARTS}", flush=True)
        starts.append(shop.cold_start(setups, start))
    by_setup = zip(setups, zip(*starts, strict=True), strict=True)
    lines = [json.dumps(figures_of(shop.true_profile(), *each)) + "\n" for each in by_setup]
    (DATA / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


def rows_of(name: str, setups: Sequence[Setup], profile: Profile) -> list[Row]:
    """The model's verdict is that of its first five runs, as `check` would play five."""
    rows, lines = [], (DATA / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    for at, (setup, real) in enumerate(zip(setups, map(json.loads, lines), strict=True)):
        draws = [
            [
                shop.play(profile, setups, at, start, SimEngine(), Watch(), seed)
                for start in range(COLD_STARTS)
            ]
            for seed in range(1, _DRAWS + 1)
        ]
        p99s_ms, losses = (
            [fmean(run.metrics[column] for run in runs) for runs in draws]
            for column in ("latency_p99_ms", "loss_rate")
        )
        model = Figures(
            fmean(p99s_ms), fmean(losses), figures_of(profile, setup, draws[0])["verdict"]
        )
        measured = Figures(fmean(real["p99_ms"]), fmean(real["loss"]), real.get("verdict"))
        rows.append(Row(setup, model, measured, (sorted(p99s_ms)[1], sorted(p99s_ms)[-2])))
    return rows


def main(names: Sequence[str]) -> None:
    if set(names) - {"mechanics", "predictions"}:
        sys.exit(__doc__)
    if "mechanics" in names:
        measure("mechanics", MECHANICS)
    if "predictions" in names:
        print("predictions: the calm load", flush=True)
        shop.scrape_calm_load(*SCRAPES)
        measure("predictions", PREDICTIONS)
    fitted = DATA / "fitted.yaml"
    harness.fit(SCRAPES, fitted, spring=str(shop.CONFIGURATION), force=True, plot=False)
    write_page(
        rows_of("predictions", PREDICTIONS, open_profile(fitted)),
        rows_of("mechanics", MECHANICS, shop.true_profile()),
    )


if __name__ == "__main__":
    main(sys.argv[1:])
