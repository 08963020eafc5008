"""Grafana's CSV export: a column of times, and a column for each series."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from harness.errors import InputError, quote
from harness.importers.metrics.series import Series, ordered
from harness.importers.options import FitOptions
from harness.importers.samples import Floats
from harness.importers.times import UNIT_MS, Stamps, unit_in_name
from harness.tables.table import Rows, Table, column_key, find_table

RATE, LATENCY, OTHER = "rate", "latency", "other"  # The names that such series are given.
_TIME_COLUMNS = ("time", "timestamp")
_SERIES_COLUMNS = ("series", "metric")
_PREFIXES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "Mil": 1e6}
_RATE_UNIT = r"([kK]|Mil|M|) ?(?i:(?:[a-z]+/|[rqtm]p|op)(s|sec|m|min|h))?"
_PER_S = {"s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}
_DURATIONS_S = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "mins": 60}
_OF_LATENCY = r"(?i)latenc|duration|response.?time|quantile|percentile|median|\bp\d\d|\d\dth"
_PER_MINUTE = r"(?i)\b[rq]pm\b|per.?min|/\s?m(in)?\b"
_EMPTY = ["", "-", "null", "nan", "undefined", "no data", "n/a"]


def find_export(path: Path, options: FitOptions, least_step_s: float = 0) -> Table | None:
    """A table with a column of times, in even steps of at least this."""
    table = find_table(path, lambda keys: len(keys) > 1 and not keys.isdisjoint(_TIME_COLUMNS))
    if table is None or not (time := _column(table, _TIME_COLUMNS)):
        return None
    rows = next(table.blocks([time], lenient=True, check_width=False), None)
    if rows is None:
        return None
    stamps = Stamps(time, options, needs_seconds=False)
    at_ms = stamps.read_ms(replace(rows, frame=rows.frame.head(2000)))
    at_ms = at_ms[~np.isnan(at_ms)]
    # Requests with stamps of whole seconds are evenly spaced too, but share their stamps.
    steps_ms = np.diff(np.unique(at_ms) if _is_long(table) else np.sort(at_ms))
    if not steps_ms.size or (usual_ms := np.median(steps_ms)) < 1000 * least_step_s:
        return None
    return table if usual_ms and np.mean(np.abs(steps_ms - usual_ms) < 1) >= 0.5 else None


def _column(table: Table, keys: Sequence[str]) -> str | None:
    return next((name for name in table.columns if column_key(name) in keys), None)


def _is_long(table: Table) -> bool:
    """Whether it has a row for each sample of each series, as "Series to rows" gives."""
    return bool(_column(table, _SERIES_COLUMNS) and _column(table, ["value"]))


def read_export(table: Table, options: FitOptions) -> list[Series]:
    # Series may share a title, and then go by their place.
    keys = Counter(map(column_key, table.columns))
    titles = {
        title if title and keys[column_key(title)] == 1 else f"column {place}": title
        for place, title in enumerate(table.columns, start=1)
    }
    time, placed = _column(table, _TIME_COLUMNS) or "", replace(table, columns=list(titles))
    del titles[time]
    blocks = placed.blocks([time, *titles], options.skip_bad_rows)
    frame = pl.concat(rows.frame.cast(pl.String) for rows in blocks)
    rows = Rows(table.path, frame, table.separator, options.skip_bad_rows)
    at_s = Stamps(time, options, needs_seconds=False).read_ms(rows) / 1000
    parts = [(title, column, pl.lit(True)) for column, title in titles.items()]
    if _is_long(table):
        series, value = _column(table, _SERIES_COLUMNS) or "", _column(table, ["value"]) or ""
        parts = [
            (title, value, pl.col(series) == title) for title in frame[series].drop_nulls().unique()
        ]
    found = []
    for title, column, is_its in parts:
        given = frame.select(
            is_its & ~rows.text(column).str.to_lowercase().is_in(_EMPTY)
        ).to_series()
        if given.any():
            name, values = _values(rows.where(given), column, title, options)
            labels = dict(re.findall(r'(\w+)="([^"]*)"', title)) | {"title": title}
            if name == RATE and (raw := re.fullmatch(r"([\w:]+)\{.*\}", title)):
                name = raw[1]
            found.append(
                ordered(labels.pop("__name__", name), labels, at_s[given.fill_null(False)], values)
            )
    return found


def _values(rows: Rows, column: str, title: str, options: FitOptions) -> tuple[str, Floats]:
    """What the column measures, and its values in seconds or requests per second."""
    parts = rows.text(column).str.extract_groups(r"^([-+.\d].*\d|\d)\s*(\D*)$").struct.unnest()
    units = parts["2"].fill_null("?").str.replace("µ", "μ")  # Text measures nothing that is known.
    meanings = {unit: _meaning(unit, title, options) for unit in units.unique()}
    if "" in meanings and len(meanings) > 1 and (parts["1"].filter(units == "") == "0").all():
        meanings[""] = meanings[units.filter(units != "")[0]]
    measured = units.replace_strict({unit: name for unit, (name, _) in meanings.items()})
    usual = measured.mode().max()
    if (odd := measured != usual).any():
        raise rows.error(odd.arg_true()[0], column, "unlike the other rows. Correct or clear it.")
    if usual == OTHER:
        return OTHER, np.zeros(units.len())
    scales: Floats = units.replace_strict(
        {u: float(s) for u, (_, s) in meanings.items()}
    ).to_numpy()
    if np.isnan(scales).any():
        raise InputError(
            f"{rows.path}: {quote(title)} holds times with no unit. Pass --duration-unit s or ms, "
            "or export it with Formatted data."
        )
    return str(usual), rows.adding(parts["1"].alias(column)).numbers(column) * scales


def _meaning(unit: str, title: str, options: FitOptions) -> tuple[str, float]:
    if unit.lower() in _DURATIONS_S:
        return LATENCY, _DURATIONS_S[unit.lower()]
    counts = re.search(r"_(count|total|bucket|sum)\b", title) and "quantile" not in title
    if not unit and not counts and (unit_in_name(title) or re.search(_OF_LATENCY, title)):
        named = options.duration_unit or unit_in_name(title) or "s" * ("_seconds" in title)
        if not re.search(r"(?i)/\s?s|per.?s", title):
            return LATENCY, UNIT_MS.get(named, np.nan) / 1000
    rate = re.fullmatch(_RATE_UNIT, unit)
    if rate is None or "b/" in unit.lower():  # Bytes per second.
        return OTHER, 0
    per = rate[2] or ("m" if re.search(_PER_MINUTE, title) else "s")
    return RATE, _PREFIXES[rate[1]] / _PER_S[per.lower()]
