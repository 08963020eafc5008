"""`poolproof fit`: a profile from logs and metrics."""

from typing import Any

import click

_UNITS = click.Choice(["s", "ms", "us", "ns"], case_sensitive=False)


@click.command(
    epilog="\b\nExamples:\n"
    "  poolproof fit http://prometheus:9090 --name /checkout --since 7d --out checkout.yaml\n"
    "  poolproof fit before.txt after.txt --spring application.yml --out shop.yaml\n"
    "  poolproof fit grafana.csv --task-time median=80ms,p99=400ms --out orders.yaml\n"
    "  poolproof fit results.jtl --out checkout.yaml\n"
    "  poolproof fit access.log.gz --name '/orders/*' --since 5m --until 20m --out orders.yaml"
)
@click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option(
    "--out",
    type=click.Path(),
    metavar="PROFILE",
    help="Save the profile here, with a plot beside it.",
)
@click.option("--plot/--no-plot", default=True, help="Whether to save the plot.")
@click.option(
    "--self-check/--no-self-check",
    default=True,
    help="Whether to play the profile, and compare it with the source.",
)
@click.option("--force", is_flag=True, help="Replace files that exist.")
@click.option(
    "--replay", is_flag=True, help="Keep the exact trace, in a CSV file, and fit nothing."
)
@click.option(
    "--name",
    "names",
    metavar="NAME",
    multiple=True,
    help="Use only requests of this whole name, in any letter case. * is any text, and "
    "the HTTP method is optional. May repeat.",
)
@click.option(
    "--label",
    "labels",
    metavar="KEY=VALUE",
    multiple=True,
    help="Use only metrics with this label, such as job=shop. May repeat.",
)
@click.option(
    "--since",
    metavar="WHEN",
    help="Start at this date, this long into a file (5m), or this long ago on a server (7d).",
)
@click.option("--until", metavar="WHEN", help="Stop then.")
@click.option(
    "--task-time", metavar="TIMES", help="Where no source has them: median=80ms,p99=400ms."
)
@click.option(
    "--pool",
    metavar="POOL",
    multiple=True,
    help="The pool that served this traffic. Of several: NAME=POOL.",
)
@click.option(
    "--spring",
    type=click.Path(readable=False),
    metavar="FILE[:PREFIX]",
    help="The same, from a Spring config.",
)
@click.option("--spring-profile", metavar="NAME", help="The Spring profiles to activate.")
@click.option(
    "--log-format",
    metavar="PATTERN",
    help="The server's own pattern, pasted from its configuration.",
)
@click.option("--keep-queueing", is_flag=True, help="Use the times of a saturated server too.")
@click.option("--skip-bad-rows", is_flag=True, help="Count and skip rows that cannot be read.")
@click.option("--time-column", metavar="NAME", help="The column or JSON key of the time stamps.")
@click.option(
    "--duration-column",
    metavar="NAME",
    help="That of the times taken. In a line of text: a key, or a place such as -1.",
)
@click.option("--name-column", metavar="NAME", help="The column that --name looks at.")
@click.option("--duration-unit", type=_UNITS, help="Needed unless the column's name or values say.")
@click.option("--time-unit", type=_UNITS, help="Needed for numbers that are not epoch times.")
@click.option("--time-format", metavar="FORMAT", help="How dates are spelled: '%d/%m/%Y %H:%M:%S'.")
@click.option(
    "--time-marks",
    type=click.Choice(["start", "end"], case_sensitive=False),
    help="Which moment of a request its time stamp marks.",
)
@click.option("--json", "wants_json", is_flag=True, help="Print JSON.")
def fit(sources: tuple[str, ...], wants_json: bool, **options: Any) -> None:
    """Make a profile from logs and metrics.

    A SOURCE is the URL of a Prometheus server, or a file: a saved /actuator/prometheus, a Grafana
    export, an access or application log, or the results of a load test. Files may be gzipped.
    Without --out the profile is printed.
    """
    import json

    from harness.api import fitting
    from harness.importers.fitting.writing import describe

    fitted = fitting.fit(sources, **options)
    notes = iter(fitted.notes)
    if fitted.self_check and not fitted.self_check.agrees:
        is_report = bool(fitted.files) and not wants_json
        click.echo(f"warning: {next(notes)}", err=not is_report)
    if wants_json:
        click.echo(json.dumps(fitted.to_json(), indent=2))
    elif not fitted.files:
        click.echo(fitted.text, nl=False)
    else:
        click.echo(f"{fitted.kind}: {describe(fitted.summary)}.")
        for note in notes:
            click.echo(f"note: {note}")
        click.echo(f"Wrote {', '.join(map(click.format_filename, fitted.files.values()))}.")
        pool = "" if fitted.profile.keys() & {"pool", "pools"} else " with --pool or --spring"
        click.echo(
            f"Next: its slo of p99 {fitted.profile['slo']['p99']} is only a starting point. "
            f"Set your own, then run `poolproof check` on it{pool}."
        )
