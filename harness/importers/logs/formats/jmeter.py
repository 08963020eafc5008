"""JMeter's results, as CSV with or without a header, or as XML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.parsers import expat

import polars as pl

from harness.errors import InputError
from harness.importers.logs.model import Batch, LogOptions, Reading
from harness.importers.logs.times import Stamps, durations_ms
from harness.tables.blocks import open_bytes, read_ahead
from harness.tables.table import LINE, Rows, Table, find_table

_TRANSACTION = "Number of samples in transaction"
_USUAL_COLUMNS = "timeStamp elapsed label responseCode responseMessage threadName dataType success"
_XML_ATTRIBUTES = {
    "timeStamp": "ts",
    "elapsed": "t",
    "label": "lb",
    "responseMessage": "rm",
    "threadName": "tn",
    "success": "s",
}
_ROWS_FOR_THREADS = 20_000


def recognise(path: Path, head: list[str], options: LogOptions) -> Reading | None:
    table = find_table(path, {"timestamp", "elapsed"}.issubset)
    if table and sum(table.position(name) is not None for name in _USUAL_COLUMNS.split()) == 2:
        table = None  # Two such common names do not make it JMeter's, nor its unit ms.
    if bare := re.match(r"\d{13}([,;\t|])\d+\1.*\1(?i:true|false)\b", head[0]):
        table = Table(path, bare[1], _USUAL_COLUMNS.split(), header_line=0)
    if table:
        blocks = read_ahead(
            table.blocks(list(_XML_ATTRIBUTES), options.skip_bad_rows, check_width=False)
        )
    elif any(line.lstrip().startswith("<testResults") or "?><testResults" in line for line in head):
        blocks = _xml_blocks(path, options)
    else:
        return None
    reading = Reading("JMeter", "start")
    reading.batches = _batches(blocks, reading, options)
    return reading


def _batches(blocks: Iterator[Rows], reading: Reading, options: LogOptions) -> Iterator[Batch]:
    stamps = Stamps("timeStamp", options, usual_unit="ms")
    for number, rows in enumerate(blocks):
        frame = rows.frame
        batch = Batch(
            stamps.read_ms(rows),
            durations_ms(rows, "elapsed", options.duration_unit or "ms"),
            frame.get_column("label", default=None),
            rows.is_false("success") if "success" in frame else None,
        )
        batch = replace(batch, is_parent=_parents(frame))
        reading.exact_clock = stamps.unit == "ms"
        if number == 0 and "threadName" in frame:
            _study_threads(frame["threadName"], batch, reading, options)
        yield batch


def _parents(frame: pl.DataFrame) -> pl.Series:
    """Transactions, and samples whose sub-results (`LABEL-0`, `LABEL-1`) follow them."""
    parents = pl.repeat(False, frame.height, eager=True)
    if "responseMessage" in frame:
        parents |= frame["responseMessage"].str.starts_with(_TRANSACTION)
    if "label" in frame and frame["label"].str.ends_with("-0").any():
        parents |= frame["label"].shift(-1) == frame["label"] + "-0"
    return parents.fill_null(False)


def _study_threads(threads: pl.Series, batch: Batch, reading: Reading, options: LogOptions) -> None:
    """A thread sends one request at a time, which shows what the stamps mark."""
    columns = {"thread": threads, "stamp": batch.stamp_ms, "took": batch.took_ms}
    frame = pl.DataFrame(columns | {"parent": batch.is_parent}).head(_ROWS_FOR_THREADS)
    frame = frame.drop_nulls().drop_nans().sort("thread", "stamp")
    frame = frame if frame["parent"].all() else frame.filter(~pl.col("parent"))
    gap = pl.col("stamp").diff()
    pairs = frame.with_columns(
        overlap_if_start=gap < pl.col("took").shift() - 1, overlap_if_end=gap < pl.col("took") - 1
    ).filter(pl.col("thread") == pl.col("thread").shift())
    if pairs.height > frame.height / 2:
        reading.closed_loop = "each JMeter thread waited for a reply before its next request"
    contradicted = pairs["overlap_if_start"].sum() >= 5 and not pairs["overlap_if_end"].any()
    if contradicted and not options.time_marks:
        reading.stamps_mark = "end"
        reading.notes.append(
            "Time stamps are read as the ends of requests: as starts, a thread's requests "
            "would overlap. --time-marks overrides this."
        )


def _xml_blocks(path: Path, options: LogOptions) -> Iterator[Rows]:
    records: list[list[str | int | None]] = []
    parser = expat.ParserCreate()

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag in ("httpSample", "sample"):
            if open_samples:
                open_samples[-1]["rm"] = _TRANSACTION
            open_samples.append(attributes | {LINE: str(parser.CurrentLineNumber)})

    def end(tag: str) -> None:
        if tag in ("httpSample", "sample"):
            sample = open_samples.pop()
            records.append([*map(sample.get, _XML_ATTRIBUTES.values()), sample[LINE]])

    open_samples: list[dict[str, str]] = []
    parser.StartElementHandler, parser.EndElementHandler = start, end
    schema = dict.fromkeys([*_XML_ATTRIBUTES, LINE], pl.String)
    with open_bytes(path) as stream:
        while True:
            chunk = stream.read(1 << 22)
            try:
                parser.Parse(chunk, not chunk)
            except (expat.ExpatError, LookupError, ValueError) as error:
                raise InputError(
                    f"{path} is not valid XML ({error}). If the test was cut short, end the "
                    "file with </testResults> after its last whole sample."
                ) from error
            if records:
                frame = pl.DataFrame(records, schema=schema, orient="row")
                yield Rows(path, frame, lenient=options.skip_bad_rows)
                records.clear()
            if not chunk:
                return
