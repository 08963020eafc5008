from dataclasses import asdict
from typing import Any

import click

from harness.cli import options, running


@click.command(epilog="\b\nExample:\n  poolproof probe 2/4/8 --tasks 13")
@click.argument("pool")
@click.option(
    "--tasks", type=options.Whole(), required=True, metavar="N", help="How many to submit."
)
@options.engine_option
@options.pool_settings
@options.engine_limits
@options.json_option
def probe(pool: str, tasks: int, as_json: bool, **given: Any) -> None:
    """How many tasks that never finish does a pool take in?

    POOL is CORE/MAX/QUEUE[:POLICY], or a preset such as fixed/8.
    """
    from harness.api import probing
    from harness.spec.units import format_count

    found = probing.probe(pool, tasks, **given)
    if as_json:
        running.print_json(asdict(found))
        return
    click.echo(f"{found.pool}, given {format_count(tasks, 'task')} on the {found.engine} engine:")
    waiting = f"{found.queued:,} waiting in the queue"
    click.echo(f"  accepted {found.accepted:,}: {format_count(found.threads, 'thread')}, {waiting}")
    click.echo(f"  rejected {found.rejected:,}")
    for count, fate in (
        (found.caller_ran, "run by their callers"),
        (found.discarded, "discarded with no error"),
        (found.not_submitted, "never submitted"),
    ):
        if count:
            click.echo(f"  {fate}: {count:,}")
    for note in found.notes:
        click.echo(f"note: {note}")
