"""The files of a fit: the profile, its plot and, for a replay, its trace."""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from harness.errors import InputError, RunError
from harness.importers.logs.model import Log
from harness.spec.replay import COLUMNS


def plan_files(out: Path | None, replay: bool, plot: bool) -> dict[str, Path]:
    if out is None:
        if replay:
            raise InputError("--replay writes two files, so it needs --out, as in --out api.yaml.")
        return {}
    if out.suffix.lower() in (".png", ".csv") or not out.stem or out.is_dir():
        raise InputError(f"--out is {out}, but must name a profile, as in --out api.yaml.")
    files = {"profile": out}
    if plot:
        files["plot"] = out.with_suffix(".png")
    if replay:
        files["replay"] = out.with_suffix(".replay.csv")
    return files


def refuse_to_replace(inputs: Sequence[Path], files: Mapping[str, Path], force: bool) -> None:
    for path in filter(Path.exists, files.values()):
        if any(each.exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path} is one of the files to read. Choose another --out.")
        if not path.is_file():
            raise InputError(f"{path} is not a plain file. Choose another --out.")
        if not force:
            raise InputError(f"{path} exists. Choose another --out, or replace it with --force.")


def save(files: Mapping[str, Path], contents: Mapping[str, Callable[[], bytes]]) -> None:
    """Moves the files into place only once all are whole: half a trace would still replay."""
    out = files["profile"]
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(prefix=".fit-", dir=out.parent)
    except OSError as error:
        raise InputError(
            f"{out}: cannot write in {out.parent}: {error.strerror}. Choose another --out."
        ) from error
    try:
        with staging as folder:
            for role in files:
                Path(folder, role).write_bytes(contents[role]())
            for role, path in files.items():
                shutil.move(Path(folder, role), path.resolve())
    except OSError as error:
        raise RunError(
            f"{out}: could not be written: {error.strerror or error}. "
            "Free some space, or choose another --out."
        ) from error


def replay_csv(log: Log) -> bytes:
    order = np.argsort(log.start_s, kind="stable")
    columns = [np.round(times_s[order], 6) for times_s in (log.start_s, log.took_s)]
    return pl.DataFrame(columns, schema=COLUMNS, orient="col").write_csv().encode()
