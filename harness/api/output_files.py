"""The single files that options name, such as --junit. Only our own are ever replaced."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness.api.options import PathLike
from harness.errors import InputError
from harness.results.files import write_file
from harness.results.folder import usable
from harness.results.model import Evidence

_JUNIT_STARTS = ('<?xml version="1.0" encoding="UTF-8"?> <testsuites name="poolproof"',)
_ENOUGH_TO_TELL = 400  # Bytes.


def check_replaceable(file: PathLike, option: str, own_starts: tuple[str, ...]) -> None:
    """Refuses a path that cannot be written, and a file that starts like none of ours."""
    with usable(path := Path(file)):
        if path.is_file() or path.is_dir():  # Opening a pipe would wait for its reader.
            with path.open("r+b") as existing:
                start = " ".join(existing.read(_ENOUGH_TO_TELL).decode(errors="replace").split())
            if start and not start.startswith(own_starts):
                raise InputError(
                    f"{option}: {path} is not a report that poolproof wrote, and would be "
                    "overwritten. Choose another name, or delete that file."
                )
        elif not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()


def check_junit(file: PathLike | None) -> None:
    if file is not None:
        check_replaceable(file, "--junit", _JUNIT_STARTS)


def write_junit(file: PathLike | None, results: Sequence[Evidence]) -> None:
    if file is not None:
        from harness.report.junit import junit_xml

        write_file(Path(file), junit_xml(results))
