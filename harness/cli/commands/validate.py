import sys
from typing import Any

import click

from harness.cli import options, running
from harness.cli.commands.fit import fit
from harness.errors import Exit

_EXITS = {"agrees": Exit.OK, "disagrees": Exit.REFUTED, "inconclusive": Exit.INCONCLUSIVE}
# Those options of `fit` that say how to read a source.
_READING = {"names", "labels", "since", "until", "log_format", "skip_bad_rows", "name_column"}
_READING |= {"time_column", "time_unit", "time_format", "time_marks"}
_READING |= {"duration_column", "duration_unit"}


@click.command(
    epilog="""\b
Examples:
  poolproof validate checkout.yaml reports/staging
  poolproof validate checkout.yaml access.log --name /checkout --within 10%"""
)
@options.profile_argument
@click.argument("observed", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--within", metavar="PERCENT", help="How far the model may err.  [default: 15%]")
@options.pool_choice
@click.option("--vary", metavar="NAME", help="The pool that --pool, or a lone observed pool, is.")
@click.option(
    "--out",
    type=click.Path(),
    metavar="FOLDER",
    help=f"Where the report goes.  [default: a new one in {options.DEFAULT_OUT_UNDER}/]",
)
@options.json_option
def validate(profile: str, observed: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Does the model match a real system?

    OBSERVED is a result folder, or anything that `fit` reads. The profile is played with the
    observed arrivals. Too quick fails, and so does too slow. Exit code: 0 agrees, 1 disagrees,
    3 inconclusive.
    """
    from harness.api import validating
    from harness.report.validation import print_validation

    found = validating.validate(profile, observed, **running.api_options(given))
    if as_json:
        running.print_json(found.to_json())
    else:
        print_validation(found)
    sys.exit(_EXITS[found.verdict])


validate.params += [each for each in fit.params if each.name in _READING]
