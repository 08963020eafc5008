"""k6's CSV and JSON output, where a row is one metric and not one request."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from harness.importers.logs.model import Batch, Reading
from harness.importers.logs.records import decode
from harness.importers.options import FitOptions
from harness.importers.times import Stamps
from harness.tables.table import TEXT, Rows, find_table, read_lines

_REQUESTS = ["http_req_duration", "grpc_req_duration"]
_LOAD = ["vus", "vus_max", "dropped_iterations"]
_JSON_KEYS = {
    "timestamp": ("data", "time"),
    "metric_name": ("metric",),
    "metric_value": ("data", "value"),
    "name": ("data", "tags", "name"),
    "expected_response": ("data", "tags", "expected_response"),
}


def recognise(path: Path, head: Sequence[str], options: FitOptions) -> Reading | None:
    if table := find_table(path, {"metricname", "timestamp", "metricvalue"}.issubset):
        blocks = table.blocks(list(_JSON_KEYS), options.skip_bad_rows)
    elif any('"metric"' in line and ('"Point"' in line or '"Metric"' in line) for line in head):
        blocks = map(_json_points, read_lines(path, options.skip_bad_rows))
    else:
        return None
    reading = Reading("k6", "end")
    reading.batches = _batches(blocks, reading, options)
    return reading


def _json_points(rows: Rows) -> Rows:
    """The lines that matter, as the CSV output has them. A broken one has no metric."""
    text = pl.col(TEXT)
    whole = text.str.starts_with("{") & text.str.ends_with("}")
    wanted = text.str.contains_any([f'"{metric}"' for metric in _REQUESTS + _LOAD])
    rows = rows.where(~whole | (wanted & ~text.str.contains(r'"type"\s*:\s*"Metric"')))
    return decode(rows, _JSON_KEYS)


def _batches(blocks: Iterator[Rows], reading: Reading, options: FitOptions) -> Iterator[Batch]:
    stamps = Stamps("timestamp", options)
    load: dict[str, list[float]] = {metric: [] for metric in _LOAD}
    for rows in blocks:
        metrics = rows.text("metric_name").str.to_lowercase()
        for metric, values in load.items():
            values += rows.where(metrics == metric).numbers("metric_value").tolist()
        # A row with no metric may have been a request, so it must be refused or counted.
        requests = rows.where(metrics.is_in([*_REQUESTS, ""]))
        if requests.frame.height:
            yield Batch(
                stamps.read_ms(requests),
                requests.numbers("metric_value"),
                requests.frame.get_column("name", default=None),
                requests.is_false("expected_response")
                if "expected_response" in requests.frame
                else None,
            )
    reading.closed_loop = _closed_loop(load)


def _closed_loop(load: dict[str, list[float]]) -> str | None:
    if dropped := sum(load["dropped_iterations"]):
        return f"k6 ran out of virtual users and dropped {dropped:,.0f} iterations"
    limit = max(load["vus_max"], default=0)
    # At a set rate of arrival, k6 drops iterations once all its users are busy.
    if limit and max(load["vus"], default=0) >= 0.95 * limit:
        return f"all {limit:,.0f} of k6's virtual users were in use, each waiting for its replies"
    return None
