"""Opens a stored result folder."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from harness.errors import InputError
from harness.results.files import read_table
from harness.results.migration import upgraded_profile, upgraded_row, upgraded_verdicts
from harness.results.model import FORMAT_VERSION, Evidence, Manifest, Row, Verdicts
from harness.results.rows import METRIC_COLUMNS, POOL_COLUMNS
from harness.spec.problems import show_path

T = TypeVar("T")
MANIFEST, VERDICTS, JOURNAL = "manifest.json", "verdicts.json", "runs.jsonl"
SUMMARY, RUNS = "summary.csv", "runs.csv"
# The tables that a result has only if it has rows for them, by their field of `Evidence`.
PART_TABLES = {"kind_rows": "kinds.csv", "pool_rows": "pools.csv", "resource_rows": "resources.csv"}


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder}: this is not a result folder, since it has no {MANIFEST}. "
            "Name a folder that check, sweep, size, capacity or load wrote."
        )
    return _read(folder / MANIFEST, _parse_manifest)


def read_evidence(folder: str | os.PathLike[str]) -> Evidence:
    folder = Path(folder)
    manifest = read_manifest(folder)
    if not (folder / VERDICTS).exists():
        raise InputError(
            f"{folder}: there is no {VERDICTS}, so its runs did not all finish. "
            "Repeat its command with --out FOLDER --resume."
        )
    verdicts = _read(folder / VERDICTS, lambda path: _parse_verdicts(path, manifest))
    names = [pool.name for pool in verdicts.pools]
    per_run = [pool.name for pool in verdicts.pools for _ in range(pool.repeats)]
    return Evidence(
        manifest=manifest,
        verdicts=verdicts,
        summary_rows=_read(folder / SUMMARY, lambda path: _parse_rows(path, names)),
        run_rows=_read(folder / RUNS, lambda path: _parse_rows(path, per_run, "repeat", "seed")),
        folder=folder,
        **{
            field: _read(folder / name, _parse_table) if (folder / name).exists() else []
            for field, name in PART_TABLES.items()
        },
    )


def _read(path: Path, parse: Callable[[Path], T]) -> T:
    try:
        return parse(path)
    except InputError:
        raise
    except OSError as error:
        problem = f"it cannot be read ({error.strerror})"
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"it is damaged ({show_path(first['loc']) or 'its text'}: {first['msg']})"
    except (ValueError, RecursionError) as error:
        problem = f"it is damaged ({error})"
    raise InputError(f"{path}: {problem}. Restore the file, or run its command again.")


def _parse_manifest(path: Path) -> Manifest:
    data = json.loads(path.read_text(encoding="utf-8-sig"))
    version = data.get("format_version") if isinstance(data, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ValueError("it has no format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: it has format version {version}, which is newer than this poolproof "
            f"reads ({FORMAT_VERSION}). Upgrade poolproof to open it."
        )
    if version == 1:
        data["profile"] = upgraded_profile(data.get("profile"))
    return Manifest.model_validate(data)


def _parse_verdicts(path: Path, manifest: Manifest) -> Verdicts:
    text = path.read_text(encoding="utf-8-sig")
    verdicts = Verdicts.model_validate_json(upgraded_verdicts(text, manifest))
    if not verdicts.pools or not set(verdicts.featured) <= set(range(len(verdicts.pools))):
        raise ValueError("pools are missing")
    return verdicts


def _parse_table(path: Path) -> list[Row]:
    return [upgraded_row(row) for row in read_table(path)]


def _parse_rows(path: Path, names: list[str], *more_columns: str) -> list[Row]:
    rows = _parse_table(path)
    if [row.get("setup") for row in rows] != names:
        raise ValueError(f"its {len(rows)} rows are not the {len(names)} that {VERDICTS} lists")
    for column in (*POOL_COLUMNS, *METRIC_COLUMNS, "verdict", *more_columns):
        if column not in rows[0]:
            raise ValueError(f"the column {column} is missing")
    return rows
