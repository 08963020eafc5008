from typing import Any

import click

from harness.cli import options, running


@click.command(
    epilog="""\b
Examples:
  poolproof load http://127.0.0.1:8080/ steady
  poolproof load http://127.0.0.1:8080/orders steady -X POST -H @headers.txt --body @order.json"""
)
@click.argument("url")
@options.profile_argument
@options.request_options
@click.option("--metrics", metavar="PATH", help="Also scrape this, such as /actuator/prometheus.")
@options.load_option
@click.option("--workers", type=int, metavar="N", help="Share the load among N local processes.")
@click.option("--remote-workers", type=int, metavar="N", help="Wait for N Locust workers to join.")
@click.option(
    "--master-bind",
    metavar="HOST[:PORT]",
    help="Where remote workers join.  [default: 127.0.0.1:5557]",
)
@click.option("--web-port", type=int, metavar="PORT", help="Show Locust's live page on loopback.")
@options.repeat_options
@options.output_options
def load(url: str, profile: str, as_json: bool, **given: Any) -> None:
    """Does the service at URL meet the SLO, under the profile's arrivals?

    Requests go out when they are due, however slow the responses, and latency runs from then.
    Load only a service that you are allowed to. Exit code: 0 backed, 1 refuted, 3 inconclusive.
    """
    from harness.api import load_testing

    result = load_testing.load(url, profile, **running.api_options(given))
    running.show(result, as_json)
    running.exit_with(result.verdict)
