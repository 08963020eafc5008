"""Helpers that tests in several folders share."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness

COMMAND = [sys.executable, "-m", "harness"]
ROOT = Path(__file__).parents[1]
TYPICAL = {"median": "80ms", "p99": "400ms"}


def level(rate: float, seconds: float, wait: Any = TYPICAL, **more: Any) -> dict[str, Any]:
    """A profile of one stage and one wait."""
    stage = {"rate": f"{rate}/s", "for": f"{seconds}s", "pattern": more.pop("pattern", "poisson")}
    return {"arrivals": [stage], "steps": [{"wait": wait}], **more}


def burst(tasks: int, wait: Any, **more: Any) -> dict[str, Any]:
    return {"arrivals": [{"burst": tasks}], "steps": [{"wait": wait}], **more}


def simulate(profile: Any, pool: Any = None, **options: Any) -> harness.Result:
    return harness.check(
        profile, pool, **{"engine": "sim", "repeats": 5, "fixes": False, **options}
    )


def summary(result: harness.Result) -> dict[str, Any]:
    [row] = result.summary_rows
    return row


def findings(result: harness.Result) -> set[str]:
    return {finding.code for pool in result.pools for finding in pool.judgement.findings}


def write_profile(path: Path, profile: dict[str, Any]) -> Path:
    path.write_text(json.dumps(profile, indent=1), encoding="utf-8")  # JSON is YAML.
    return path


def run_command(*arguments: object, cwd: Path, **env: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | env,
        capture_output=True,
        encoding="utf-8",
        timeout=240,
    )


def wait_until(condition: Callable[[], object], what: str, patience_s: float = 90) -> None:
    deadline = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
