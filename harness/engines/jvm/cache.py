"""Files that are made once and kept in the user's cache folder."""

import contextlib
import shutil
import tempfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import filelock

from harness.errors import InputError


def made_once(path: Path, make: Callable[[Path], None]) -> Path:
    """Gives `path`, whole; or, if that cannot be written, a file that ends with this process.

    `make` writes the file in a scratch folder.
    """
    if _is_whole(path):
        return path
    with contextlib.ExitStack() as turn:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            turn.enter_context(filelock.FileLock(path.parent / "lock"))
        if _is_whole(path):
            return path
        draft = _drafted(path.name, make)
        return path if _kept(draft, path) else draft


def _drafted(name: str, make: Callable[[Path], None]) -> Path:
    try:
        draft = Path(tempfile.mkdtemp(dir=_scratch().name), name)
        make(draft)
    except OSError as error:
        raise InputError(
            f"cannot build the JVM driver in the folder for temporary files: {error.strerror}. "
            "Make room there, or set TMPDIR to another."
        ) from None
    return draft


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="poolproof-", ignore_cleanup_errors=True)


def _kept(draft: Path, path: Path) -> bool:
    partial = path.with_suffix(".part")
    try:
        shutil.copyfile(draft, partial)
        partial.replace(path)  # A JVM may be reading the old one.
        _seal_of(path).write_bytes(_checksum(draft))
    except OSError:
        with contextlib.suppress(OSError):
            partial.unlink()
        return False
    shutil.rmtree(draft.parent, ignore_errors=True)
    return True


def _is_whole(path: Path) -> bool:
    """A crash, a full disk or a restored CI cache can leave a file empty or cut."""
    try:
        return _seal_of(path).read_bytes() == _checksum(path)
    except OSError:
        return False


def _seal_of(path: Path) -> Path:
    return path.with_suffix(".crc")


def _checksum(path: Path) -> bytes:
    return b"%08x" % zlib.crc32(path.read_bytes())
