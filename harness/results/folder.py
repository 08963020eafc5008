"""A result folder being written: claimed by one command, and never overwritten silently."""

import contextlib
import itertools
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import filelock
import yaml

from harness.analysis.run import Run
from harness.errors import InputError
from harness.results.files import PARTIAL_SUFFIX, saving, write_file, write_table
from harness.results.journal import append_run, recover_runs
from harness.results.measured import MEASURED, measured_profile, measured_text
from harness.results.model import Evidence, Manifest
from harness.results.names import setup_names
from harness.results.reading import (
    JOURNAL,
    MANIFEST,
    PART_TABLES,
    RUNS,
    SUMMARY,
    VERDICTS,
    read_manifest,
)
from harness.results.rows import run_row

PROFILE_COPY = "profile.yaml"
LOGS = "logs"
_LOCK = ".lock"
_OURS = (MANIFEST, VERDICTS, JOURNAL, SUMMARY, RUNS, MEASURED, *PART_TABLES.values())


def folder_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip("-.")[:60] or "profile"


def fresh_folder(parent: Path, stem: str) -> Path:
    """Makes a folder that no other command has, named by the time."""
    name = f"{folder_name(stem)}-{time.strftime('%Y%m%d-%H%M%S')}"
    with usable(parent):
        parent.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = parent / (name if number == 1 else f"{name}-{number}")
            with contextlib.suppress(FileExistsError):
                path.mkdir()
                break
    return path


@contextlib.contextmanager
def usable(path: Path) -> Iterator[None]:
    """Before any load starts, a path that cannot be written is bad input."""
    try:
        yield
    except OSError as error:
        why = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{path}: cannot write here: {why}. Choose another path.") from None


def refuse_taken(path: Path, reports: Sequence[str]) -> None:
    """`reports` names the other files that a result may have."""
    with usable(path):
        taken = [name for name in (*_OURS, *reports) if (path / name).exists()]
    if taken and taken[0] != MANIFEST:
        raise InputError(
            f"{path}: it has a {taken[0]}, which would be overwritten, and no {MANIFEST}, so it is "
            "no result to resume. Choose another --out, or move that file."
        )
    if taken:
        raise InputError(
            f"{path}: it already holds a result ({taken[0]}). Choose another --out, delete it, "
            "or add --resume to go on with it."
        )


class ResultFolder:
    def __init__(self, path: Path, earlier: list[Run]) -> None:
        self.path = path
        self.earlier = earlier  # The runs that a resumed folder already had.
        self._finished = list(earlier)
        self._next_table_at = 0.0

    def add(self, run: Run) -> None:
        if run.log is not None:
            self._keep_log(run, run.log)
            run = replace(run, log=None)
        append_run(self.path / JOURNAL, run)
        self._finished.append(run)
        if (now := time.monotonic()) >= self._next_table_at:
            self.write_finished()
            # In a sweep of very many runs, this keeps the rewriting to a small part of the time.
            self._next_table_at = now + 200 * (time.monotonic() - now)

    def _keep_log(self, run: Run, log: str) -> None:
        setup = run.cell.setup
        parts = [pool.label for pool in setup.specs] + [
            f"{name}-{n}" for name, n in setup.resources
        ]
        stem = f"{folder_name('_'.join(parts))}_load-{run.cell.load:g}_repeat-{run.repeat + 1}"
        with saving(logs := self.path / LOGS):
            logs.mkdir(exist_ok=True)
        names = (f"{stem}{f'~{n}' * (n > 1)}.log" for n in itertools.count(1))
        write_file(next(logs / name for name in names if not (logs / name).exists()), log)

    def write_finished(self) -> int:
        """Writes runs.csv as far as it goes, with no verdicts yet. Returns its rows."""
        latest = {(run.cell, run.engine, run.seed, run.repeat): run for run in self._finished}
        names = setup_names(run.cell.setup for run in latest.values())
        if rows := [run_row(run, names[run.cell.setup], None) for run in latest.values()]:
            (self.path / VERDICTS).unlink(missing_ok=True)  # It no longer matches the runs.
            write_table(self.path / RUNS, rows)
        return len(rows)

    def finish(self, evidence: Evidence) -> None:
        write_file(self.path / MANIFEST, evidence.manifest.model_dump_json(indent=2) + "\n")
        write_table(self.path / RUNS, evidence.run_rows)
        write_table(self.path / SUMMARY, evidence.summary_rows)
        for field, name in PART_TABLES.items():
            if rows := getattr(evidence, field):
                write_table(self.path / name, rows)
        if measured := measured_profile(evidence):
            write_file(self.path / MEASURED, measured_text(measured))
        # Last, since it marks the result as whole.
        write_file(
            self.path / VERDICTS, evidence.verdicts.model_dump_json(exclude_defaults=True) + "\n"
        )


@contextlib.contextmanager
def claim_folder(
    path: Path, manifest: Manifest, reports: Sequence[str], *, resume: bool
) -> Iterator[ResultFolder]:
    lock = filelock.FileLock(path / _LOCK, timeout=0)
    with usable(path):
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(
                f"{path}: another poolproof command is writing here. Wait for it, or choose "
                "another --out."
            ) from None
    try:
        yield ResultFolder(path, _begin(path, manifest, reports, resume))
    finally:
        with contextlib.suppress(OSError):
            (path / _LOCK).unlink()
        lock.release()


def _begin(path: Path, manifest: Manifest, reports: Sequence[str], resume: bool) -> list[Run]:
    if resume and (path / MANIFEST).exists():
        _refuse_other_plan(path, manifest)
        for leftover in path.glob(f".*{PARTIAL_SUFFIX}"):
            leftover.unlink()
        return recover_runs(path / JOURNAL)
    refuse_taken(path, reports)
    write_file(path / MANIFEST, manifest.model_dump_json(indent=2) + "\n")
    if not (path / PROFILE_COPY).exists():  # It may be the user's own.
        text = yaml.safe_dump(manifest.profile, sort_keys=False, allow_unicode=True)
        write_file(path / PROFILE_COPY, text)
    return []


def _refuse_other_plan(path: Path, manifest: Manifest) -> None:
    stored = read_manifest(path)
    if (stored.format_version, stored.streams) != (manifest.format_version, manifest.streams):
        raise InputError(
            f"{path}: an earlier release wrote it, whose seeds give other tasks, so it cannot be "
            "resumed. Choose another --out."
        )
    if stored.plan_digest != manifest.plan_digest:
        same = (stored.workload_digest, stored.slo) == (manifest.workload_digest, manifest.slo)
        raise InputError(
            f"{path}: it was made from another {'grid, engine or seed' if same else 'profile'}, "
            f"so it cannot be resumed with this one. Choose another --out, or repeat its own "
            f"command: {stored.command}"
        )
