"""runs.jsonl: each run is appended as it ends, so that nothing finished is ever lost."""

import os
from pathlib import Path

from pydantic import ValidationError

from harness.analysis.run import Run
from harness.errors import InputError
from harness.results.files import saving
from harness.results.stored import Stored


class _Entry(Stored):
    run: Run


def append_run(path: Path, run: Run) -> None:
    line = _Entry.model_construct(run=run).model_dump_json(exclude_defaults=True) + "\n"
    with saving(path):
        file = path.open("ab")
        size = file.tell()
        try:
            with file:
                file.write(line.encode())
        except OSError:
            os.truncate(path, size)
            raise


def recover_runs(path: Path) -> list[Run]:
    """The runs in order of ending. A last line that a crash tore is cut off."""
    if not path.exists():
        return []
    *lines, torn = path.read_bytes().split(b"\n")
    runs = []
    for number, line in enumerate(lines, start=1):
        try:
            runs.append(_Entry.model_validate_json(line).run)
        except ValidationError:
            raise InputError(
                f"{path}:{number}: this run is damaged. Delete the line to play it again."
            ) from None
    if torn:
        with saving(path):
            os.truncate(path, path.stat().st_size - len(torn))
    return runs
