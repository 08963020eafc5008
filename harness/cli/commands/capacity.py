from typing import Any

import click

from harness.cli import options, running, searching


@click.command(
    epilog="""\b
Examples:
  poolproof capacity steady --pool 10/50/200
  poolproof capacity orders.yaml --spring application.yml --confirm none"""
)
@options.profile_argument
@options.pool_choice
@searching.engine_options
@click.option("--load", metavar="LIST", help="Loads to play in any case, such as 1.5 or 1,2,4.")
@options.run_options
def capacity(profile: str, as_json: bool, **given: Any) -> None:
    """At which loads does this pool, or this service, hold?

    It simulates loads from near idle to past saturation, since a pool can fail at one and hold at
    a higher one, and then confirms a few on real threads. The exit code is 0 if the pool holds
    somewhere, 1 if it holds nowhere, and 3 if that could not be settled.
    """
    from harness.api import capacities

    result = capacities.capacity(profile, **running.api_options(given))
    running.show(result, as_json)
    running.exit_with(result.verdict)
