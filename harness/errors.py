"""The errors that users are meant to read, and the exit code of every ending."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    REFUTED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    RUN_FAILED = 4
    INTERRUPTED = 130


class PoolproofError(Exception):
    """An expected failure. The command prints its message, with no traceback."""

    exit_code: Exit


class InputError(PoolproofError, ValueError):
    """Bad input. The message names the file, the place and the fix."""

    exit_code = Exit.BAD_INPUT


class RunError(PoolproofError):
    """The input was fine, but a run or the saving of its results failed."""

    exit_code = Exit.RUN_FAILED


def quote(value: object) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
