import contextlib
from typing import Any

import click

from harness.cli import options


@click.command(epilog="\b\nExample:\n  poolproof serve 10/50/200 steady --port 8080")
@click.argument("pool")
@options.profile_argument
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=int, default=8080, show_default=True, help="0 takes any free port.")
@click.option("--seed", type=int, metavar="N", help="Decides the tasks' times.  [default: 1]")
@options.pool_settings
@click.option(
    "--max-threads", type=options.Whole(), metavar="N", help="Give up past this.  [default: 2000]"
)
@click.option("--max-memory", metavar="SIZE", help="Give up past this growth.  [default: 2GiB]")
def serve(pool: str, profile: str, **given: Any) -> None:
    """Put a pool behind an HTTP server, for any load tool.

    Each request runs the profile's steps in POOL, and gets 200, or 503 if its task is aborted or
    discarded. /metrics has the pool's counts for Prometheus. Ctrl-C stops it.
    """
    from harness.api import serving
    from harness.cli.progress import TerminalProgress

    given["progress"] = TerminalProgress()
    with serving.serve(pool, profile, **given) as server, contextlib.suppress(KeyboardInterrupt):
        click.echo(f"Serving on {server.url}")
        server.wait()
