from typing import Any

import click

from harness.cli import options, running


@click.command(
    epilog="""\b
Examples:
  poolproof check steady --pool 10/50/200
  poolproof check decisions/ --engine jvm --junit pools.xml"""
)
@click.argument("profiles", nargs=-1, required=True, shell_complete=options.complete_profile)
@options.pool_choice
@options.engine_option
@options.own_service_options
@options.task_options
@options.load_option
@options.fixes_option
@options.run_options
def check(profiles: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Does this pool meet the SLO, and if not, why?

    PROFILES are files, built-in names or folders of files. The exit code is the worst verdict:
    0 backed, 1 refuted, 3 inconclusive. Unless --repeats is given, repeats are added while only
    chance stands in the way of a verdict.
    """
    from harness.api.sweeping import check_all

    decisions = check_all(profiles, **running.api_options(given))
    if as_json:
        running.print_json(decisions.to_json())
    else:
        from harness.report.terminal import print_results

        print_results(decisions.results)
    running.exit_with(decisions.verdict)
