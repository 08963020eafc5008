import click

from harness.cli import options, running


@click.command(epilog="\b\nExample:\n  poolproof report reports/before")
@click.argument("folder", type=click.Path())
@click.option(
    "--junit",
    type=click.Path(),
    metavar="FILE",
    help="Write a JUnit test case for each SLO clause.",
)
@options.json_option
def report(folder: str, junit: str | None, as_json: bool) -> None:
    """Draw a result's plots and reports again.

    FOLDER is a result folder. Nothing is played, and its stored figures stay as they are. The exit
    code is 0 whatever its verdicts.
    """
    from harness.api import reporting
    from harness.api.output_files import check_junit, write_junit

    check_junit(junit)
    result = reporting.redraw(folder)
    write_junit(junit, [result])
    running.show(result, as_json)
