import sys
from pathlib import Path

import click

from harness.cli import options, running
from harness.errors import Exit

_EXITS = {"no-regression": Exit.OK, "regressed": Exit.REFUTED, "inconclusive": Exit.INCONCLUSIVE}


@click.command(
    epilog="""\b
Examples:
  poolproof compare reports/before reports/after
  poolproof compare base/ head/ --tolerance 20% --markdown comparison.md"""
)
@click.argument("old", type=click.Path())
@click.argument("new", type=click.Path())
@click.option(
    "--tolerance",
    metavar="PERCENT",
    help="How much latency, throughput or memory may worsen.  [default: 10%]",
)
@click.option(
    "--loss-tolerance",
    metavar="PERCENT",
    help="How many more of all tasks may be lost, or run by callers.  [default: 0.5%]",
)
@click.option(
    "--markdown", type=click.Path(), metavar="FILE", help="Also write the comparison as Markdown."
)
@options.json_option
def compare(old: str, new: str, markdown: str | None, as_json: bool, **given: str | None) -> None:
    """Did it get worse?

    OLD and NEW are result folders. Rows are matched by setup, unless each folder holds just one. A
    regression is a change beyond the noise that crosses the SLO or passes the tolerance. The exit
    code is 0 for no regression, 1 for a regression, and 3 if the runs could not have shown one.
    """
    from harness.api import comparing
    from harness.api.output_files import check_replaceable
    from harness.report.comparison import MARKDOWN_STARTS, print_comparison
    from harness.results.files import write_file

    comparison = comparing.compare(old, new, **given)
    if markdown is not None:
        check_replaceable(markdown, "--markdown", MARKDOWN_STARTS)
        write_file(Path(markdown), comparison.to_markdown())
    if as_json:
        running.print_json(comparison.to_json())
    else:
        print_comparison(comparison)
    sys.exit(_EXITS[comparison.verdict])
