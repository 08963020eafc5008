"""measured.yaml: a result's profile, with the times of the user's own code as its steps."""

from typing import Any

import yaml

from harness.engines.own.steps import BOTTLENECK, profile_keys
from harness.engines.own.timing import TaskTimes
from harness.results.model import Evidence

MEASURED = "measured.yaml"


def overall_times(evidence: Evidence) -> TaskTimes | None:
    rows = [pool.task_times for pool in evidence.pools if pool.task_times]
    return TaskTimes.of_pools(rows) if rows else None


def measured_profile(evidence: Evidence) -> dict[str, Any] | None:
    times = overall_times(evidence)
    return evidence.manifest.profile | profile_keys(times) if times else None


def measured_text(profile: dict[str, Any]) -> str:
    heading = "# The steps are the times that poolproof measured for your task.\n"
    if BOTTLENECK in profile.get("resources", ()):
        heading += f"# `{BOTTLENECK}` stands for whatever made its calls wait for each other.\n"
    return heading + yaml.safe_dump(
        profile, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
