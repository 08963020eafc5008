from typing import Any

import click

from harness.cli import options, running


@click.command(
    epilog="""\b
Examples:
  poolproof sweep burst --core 10,25,50 --max 50 --queue 0,200
  poolproof sweep steady --engine jvm --pool 10/50/200 --pool cached"""
)
@options.profile_argument
@options.grid_options
@options.pool_choice
@options.engine_option
@options.own_service_options
@options.task_options
@options.load_option
@options.fixes_option
@options.run_options
def sweep(profile: str, as_json: bool, **given: Any) -> None:
    """Judge a grid of pools on the same traffic.

    PROFILE is a file or a built-in name. Axes that are left out come from its `grid`, or else
    from its `pool`. The exit code is 0 whatever the verdicts, and 4 if a run failed.
    """
    from harness.api import sweeping

    result = sweeping.sweep(profile, **running.api_options(given))
    running.show(result, as_json)
    if any(row["error"] for row in result.run_rows):
        running.exit_with("failed")
