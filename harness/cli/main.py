"""The `poolproof` command, and the one place where errors become exit codes."""

import contextlib
import gc
import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Iterator
from typing import Any

import click

from harness.cli import commands
from harness.cli.streams import forgiving
from harness.errors import Exit, InputError, PoolproofError, RunError
from harness.version import __version__


class Commands(click.Group):
    """Each module in `harness.cli.commands` is the command of the same name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{commands.__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except PoolproofError as error:
            click.echo(f"error: {error}", err=True)
            sys.exit(error.exit_code)
        except MemoryError:
            click.echo("error: out of memory. Use a lower --jobs or a shorter profile.", err=True)
            sys.exit(Exit.RUN_FAILED)

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _never_as_refuted():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with _never_as_refuted():
            return super().invoke(ctx)


@contextlib.contextmanager
def _never_as_refuted() -> Iterator[None]:
    """Catches what click or Python would end with exit code 1."""
    try:
        yield
    except (KeyboardInterrupt, click.Abort) as interrupt:
        click.echo(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", [])]), err=True)
        sys.exit(Exit.INTERRUPTED)
    except (EOFError, BrokenPipeError) as error:
        raise RunError(f"a file or a pipe ended too soon ({error!r}). Try again.") from error
    except click.ClickException as error:
        if error.exit_code == Exit.REFUTED:
            raise InputError(error.format_message()) from error
        raise
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            raise
        raise RunError(str(ending.code)) from ending


@click.group(
    "poolproof",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  poolproof check steady --pool 10/50/200",
)
@click.version_option(__version__, prog_name="poolproof")
def main() -> None:
    """Find out whether thread-pool numbers such as 10/50/200 (core/max/queue) are right.

    Exit codes: 0 backed or done, 1 refuted or regressed, 2 bad input, 3 inconclusive,
    4 a run failed.
    """


def run() -> None:
    """Runs `main` as a process of its own."""
    sys.stdout, sys.stderr = forgiving(sys.stdout), forgiving(sys.stderr)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # How CI cancels a job.
    # Nothing here multiplies matrices, and idle BLAS threads spin beside the runs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # Imports make many objects and little garbage.
    try:
        main(prog_name="poolproof")
    except Exception as error:
        # Python's own exit code for a crash is 1, which would read as "refuted".
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(Exit.RUN_FAILED)
    finally:
        gc.freeze()  # Or the exit would first search all that was imported for garbage.
