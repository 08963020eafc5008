from typing import Any

import click

from harness.cli import options, running, searching


@click.command(
    epilog="""\b
Examples:
  poolproof size steady
  poolproof size orders.yaml --headroom 50% --max 1..64 --confirm jvm
  poolproof size checkout.yaml --replicas 4..12 --resource db=5..20"""
)
@options.profile_argument
@click.option(
    "--headroom", metavar="SHARE", help="Extra load that it must also take.  [default: 20%]"
)
@searching.engine_options
@options.pool_choice
@options.grid_options
@options.load_option
@options.run_options
def size(profile: str, as_json: bool, **given: Any) -> None:
    """Find the smallest pool, or the smallest service, that meets the SLO.

    It simulates 1 to 512 threads, with queues from 0 to 10,000, and then confirms the winner on
    real threads. It sizes every pool, or those that --vary names, as in --vary web,async. It also
    sizes a --resource and the --replicas that are given ranges. The exit code is 0 if it found an
    answer, 1 if nothing searched can meet the SLO, and 3 if that could not be settled.
    """
    from harness.api import sizing

    result = sizing.size(profile, **running.api_options(given))
    running.show(result, as_json)
    running.exit_with(result.verdict)
