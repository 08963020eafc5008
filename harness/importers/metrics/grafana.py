"""Grafana's CSV export: a column of times, and a column for each series."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from harness.errors import InputError
from harness.importers.metrics.series import Series, ordered
from harness.importers.options import FitOptions
from harness.importers.samples import Floats
from harness.importers.times import UNIT_MS, Stamps, unit_in_name
from harness.tables.table import Rows, Table, column_key, find_table

RATE, LATENCY, OTHER = "rate", "latency", "other"  # The names that such series are given.
_TIME_COLUMNS = ("time", "timestamp")
_PREFIXES = {"": 1, "k": 1e3, "m": 1e6, "mil": 1e6}
_RATE_UNIT = r"(k|mil|m|) ?(?:(?:[a-z]+/|rp|qp|tp|op)(s|sec|m|min|h))?"
_PER_S = {"s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}
_DURATIONS_S = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "mins": 60}
_OF_LATENCY = r"(?i)latenc|duration|response.?time|quantile|percentile|median|\bp\d\d|\d\dth"
_PER_MINUTE = r"(?i)\b[rq]pm\b|per.?min|/\s?m(in)?\b"
_EMPTY = ["", "-", "null", "nan", "undefined", "no data", "n/a"]


def find_export(path: Path, options: FitOptions, least_step_s: float = 0) -> Table | None:
    """A table whose first column is the time, in even steps of at least this."""
    table = find_table(path, lambda keys: len(keys) > 1 and not keys.isdisjoint(_TIME_COLUMNS))
    if table is None or column_key(table.columns[0]) not in _TIME_COLUMNS:
        return None
    rows = next(table.blocks(table.columns[:1], lenient=True, check_width=False), None)
    if rows is None:
        return None
    stamps = Stamps(table.columns[0], options, needs_seconds=False)
    at_ms = stamps.read_ms(Rows(path, rows.frame.head(200), table.separator, lenient=True))
    steps_ms = np.abs(np.diff(at_ms[~np.isnan(at_ms)]))
    if not steps_ms.size or (usual_ms := np.median(steps_ms)) < 1000 * least_step_s:
        return None
    return table if usual_ms and np.mean(np.abs(steps_ms - usual_ms) < 1) > 0.6 else None


def read_export(table: Table, options: FitOptions) -> list[Series]:
    time, *titles = table.columns
    # Series may share a title, and then go by their place.
    keys = Counter(map(column_key, table.columns))
    columns = [time] + [
        title if title and keys[column_key(title)] == 1 else f"column {place}"
        for place, title in enumerate(titles, start=2)
    ]
    blocks = replace(table, columns=columns).blocks(columns, options.skip_bad_rows)
    frame = pl.concat(rows.frame.cast(pl.String) for rows in blocks)
    rows = Rows(table.path, frame, table.separator, options.skip_bad_rows)
    at_s = Stamps(time, options, needs_seconds=False).read_ms(rows) / 1000
    series = []
    for title, column in zip(titles, columns[1:], strict=True):
        given = ~rows.text(column).str.to_lowercase().is_in(_EMPTY)
        if given.any():
            name, values = _values(rows.where(given), column, title, options)
            labels = dict(re.findall(r'(\w+)="([^"]*)"', title)) | {"title": title}
            if raw := re.fullmatch(r"([\w:]+)\{.*\}", title):
                name = raw[1] if name == RATE else name
            series.append(ordered(labels.pop("__name__", name), labels, at_s[given], values))
    return series


def _values(rows: Rows, column: str, title: str, options: FitOptions) -> tuple[str, Floats]:
    """What the column measures, and its values in seconds or requests per second."""
    parts = rows.text(column).str.extract_groups(r"^(.*\d)\s*(\D*)$").struct.unnest()
    units = parts["2"].fill_null("").str.replace("µ", "μ").str.to_lowercase()
    meanings = {unit: _meaning(unit, title, options) for unit in units.unique()}
    measured = {name for unit, (name, _) in meanings.items() if unit or len(meanings) == 1}
    if measured == {OTHER}:
        return OTHER, np.zeros(units.len())
    if len(measured) > 1:
        usual = meanings[units.mode()[0]][0]
        odd = units.is_in([unit for unit, (name, _) in meanings.items() if name != usual])
        raise rows.error(odd.arg_true()[0], column, "unlike the other rows. Correct its unit.")
    scales: Floats = units.replace_strict(
        {u: float(s) for u, (_, s) in meanings.items()}
    ).to_numpy()
    if np.isnan(scales).any():
        raise InputError(
            f"{rows.path}: {column} holds times with no unit. Pass --duration-unit s or ms, or "
            "export it with Formatted data."
        )
    numbers = rows.adding(parts["1"].fill_null(rows.text(column)).alias(column)).numbers(column)
    return measured.pop(), numbers * scales


def _meaning(unit: str, title: str, options: FitOptions) -> tuple[str, float]:
    if unit in _DURATIONS_S:
        return LATENCY, _DURATIONS_S[unit]
    counts = re.search(r"_(count|total|bucket|sum)\b", title) and "quantile" not in title
    if not unit and not counts and (unit_in_name(title) or re.search(_OF_LATENCY, title)):
        named = options.duration_unit or unit_in_name(title) or "s" * ("_seconds" in title)
        if not re.search(r"(?i)/\s?s|per.?s", title):
            return LATENCY, UNIT_MS.get(named, np.nan) / 1000
    rate = re.fullmatch(_RATE_UNIT, unit)
    if rate is None or re.search(r"b/", unit):  # Bytes per second.
        return OTHER, 0
    per = rate[2] or ("m" if re.search(_PER_MINUTE, title) else "s")
    return RATE, _PREFIXES[rate[1]] / _PER_S[per]
