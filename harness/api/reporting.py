"""Opens stored results, and draws their reports again."""

from pathlib import Path

from harness.api.options import PathLike
from harness.api.result import Result
from harness.results.reading import read_evidence


def read_result(folder: PathLike) -> Result:
    """The result that a command, or a call with `out`, stored. Nothing is played or written."""
    return Result.of(read_evidence(folder))


def redraw(folder: PathLike) -> Result:
    """Draws a folder's plots and reports again, from its stored results alone."""
    from harness.report.publish import publish  # Slow to import, and not needed to read.

    result = read_result(folder)
    publish(result, Path(folder))
    return result
