"""k6's CSV and JSON output, where a row is one metric and not one request."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from harness.importers.logs.fields import read_json, read_table
from harness.importers.logs.format import Format
from harness.importers.logs.model import Reading
from harness.importers.logs.parsed import Parsed
from harness.importers.options import FitOptions
from harness.tables.table import find_table

# A row with no metric may have been a request, so it is a bad row.
_REQUESTS = ["http_req_duration", "grpc_req_duration", ""]
_LOAD = ["vus", "vus_max", "dropped_iterations"]
_METRIC = pl.col("metric_name").cast(pl.String).fill_null("").str.strip_chars().str.to_lowercase()
_OTHER_METRIC = ~_METRIC.is_in(_REQUESTS + _LOAD)
_JSON_KEYS = {
    "type": ("type",),
    "timestamp": ("data", "time"),
    "metric_name": ("metric",),
    "metric_value": ("data", "value"),
    "name": ("data", "tags", "name"),
    "expected_response": ("data", "tags", "expected_response"),
}


def recognise(path: Path, head: Sequence[str], options: FitOptions) -> Reading | None:
    if table := find_table(path, {"metricname", "timestamp", "metricvalue"}.issubset):
        return read_table(table, _CSV, options)
    if any('"metric"' in line and ('"Point"' in line or '"Metric"' in line) for line in head):
        return read_json(path, _JSON, _JSON_KEYS, options)
    return None


def _sift(blocks: Iterator[Parsed], reading: Reading, options: FitOptions) -> Iterator[Parsed]:
    load: dict[str, list[float]] = {metric: [] for metric in _LOAD}
    for parsed in blocks:
        for metric, values in load.items():
            values += parsed.times_ms[1][parsed.test(_METRIC.eq(metric))].tolist()
        nameless = np.flatnonzero(parsed.test(_METRIC.eq("")))
        parsed.refuse(nameless, "metric_name", "but must name a metric. Remove the row.")
        yield parsed.where(parsed.test(_METRIC.is_in(_REQUESTS)))
    reading.closed_loop = _closed_loop(load)


_CSV = Format(
    "k6",
    "end",
    "ms",
    fields={
        "stamp": "timestamp",
        "took": "metric_value",
        "metric": "metric_name",
        "name": "name",
        "status": "expected_response",
    },
    has_other_records=True,
    failure="(?i)^false$",
    names_are_raw=False,
    words=("metric",),
    unwanted=_OTHER_METRIC,
    sift=_sift,
)
_JSON = replace(
    _CSV,
    fields={**_CSV.fields, "type": "type"},
    words=("metric", "type"),
    unwanted=_OTHER_METRIC | pl.col("type").eq_missing("Metric"),
)


def _closed_loop(load: dict[str, list[float]]) -> str | None:
    if dropped := sum(load["dropped_iterations"]):
        return f"k6 ran out of virtual users and dropped {dropped:,.0f} iterations"
    limit = max(load["vus_max"], default=0)
    # At a set rate of arrival, k6 drops iterations once all its users are busy.
    if limit and max(load["vus"], default=0) >= 0.95 * limit:
        return f"all {limit:,.0f} of k6's virtual users were in use, each waiting for its replies"
    return None
