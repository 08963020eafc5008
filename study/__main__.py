"""`python -m study`: measures everything, and then writes the page."""

import time
from pathlib import Path

import click

from harness.cli.progress import TerminalProgress
from harness.errors import PoolproofError
from harness.results.folder import usable
from harness.spec.units import format_duration
from study import executors, growth, memory, policies, region, spring
from study.lab import POOL, Lab, profile_of, waiting
from study.page import PICTURES, Answers, write_page

_FOLDER = click.Path(file_okay=False, path_type=Path)


def measure(lab: Lab, spring_jars: Path) -> Answers:
    # Whatever needs a tool that may be missing goes first.
    manifest = lab.sweep(profile_of([{"burst": 1}], waiting()), [POOL]).manifest
    note = lab.progress.note
    note("Spring's executor.")
    on_spring = spring.measure(spring_jars)
    note("The JDK's other executors.")
    on_executors = executors.measure(lab)
    note("The order of growth.")
    on_growth = growth.measure(lab)
    note("Running out of memory.")
    on_memory = memory.measure(lab)
    note("The four policies.")
    on_policies = policies.measure(lab)
    note("The map.")
    on_region = region.confirm(lab, region.simulate(lab))
    return Answers(manifest, on_region, on_growth, on_memory, on_policies, on_executors, on_spring)


@click.command(epilog="Example: python -m study --scale 0.3 --repeats 2 --out reports/study")
@click.option("--out", type=_FOLDER, default="docs", show_default=True, help="Where the page goes.")
@click.option("--repeats", type=click.IntRange(2, 20), default=Lab.repeats, show_default=True)
@click.option(
    "--scale",
    type=click.FloatRange(0.1, 1),
    default=Lab.scale,
    help="Shortens the runs, for a try-out. The page then says so.",
)
@click.option("--spring-jars", type=_FOLDER, default=spring.DEBIAN_JARS, show_default=True)
def main(out: Path, repeats: int, scale: float, spring_jars: Path) -> None:
    """Measures whether 10/50/200 is right. It takes minutes, and needs a quiet machine."""
    lab, began_s = Lab("jvm", repeats, scale, TerminalProgress()), time.monotonic()
    try:
        with usable(out):
            (out / PICTURES).mkdir(parents=True, exist_ok=True)
        page = write_page(lab, measure(lab, spring_jars), out)
    except PoolproofError as error:
        click.echo(f"error: {error}", err=True)
        raise SystemExit(error.exit_code) from None
    click.echo(f"Wrote {page} in {format_duration(time.monotonic() - began_s)}.")


if __name__ == "__main__":
    main()
