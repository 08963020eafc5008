"""Files that are made once and kept in the user's cache folder."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import filelock

from harness.errors import InputError


def made_once(path: Path, make: Callable[[Path], None]) -> Path:
    """`make` writes the file in a scratch folder. Nobody ever sees half of one."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(path.parent / "lock"):
                if not path.exists():
                    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                        draft = Path(scratch, path.name)
                        make(draft)
                        draft.replace(path)
    except OSError as error:
        raise InputError(
            f"cannot keep the JVM driver in {path.parent}: {error.strerror}. "
            "Set POOLPROOF_CACHE to a folder that you can write to."
        ) from None
    return path
