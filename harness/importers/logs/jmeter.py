"""JMeter's results, as CSV with or without a header, or as XML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from xml.parsers import expat

import polars as pl

from harness.errors import InputError
from harness.importers.logs.model import Batch, Reading
from harness.importers.options import FitOptions
from harness.importers.times import Stamps, durations_ms
from harness.tables.blocks import open_bytes, read_ahead
from harness.tables.table import LINE, Rows, Table, find_table

_TRANSACTION = "Number of samples in transaction"
_HAS_CHILDREN = "<parent>"  # Stands for the message of a sample in XML that holds others.
_USUAL_COLUMNS = "timeStamp elapsed label responseCode responseMessage threadName dataType success"
_XML_ATTRIBUTES = {
    "timeStamp": "ts",
    "elapsed": "t",
    "label": "lb",
    "responseMessage": "rm",
    "threadName": "tn",
    "success": "s",
    "SampleCount": "sc",
}
# JMeter writes any character of a saved body as a reference, though XML forbids these.
_CONTROL = re.compile(
    rb"&#(?:x0*(?:1?[0-9a-fA-F]|[dD][89a-fA-F]\w\w|[fF]{3}[eEfF])|0*[12]?\d|0*3[01]);|[\0-\x08\x0b\x0c\x0e-\x1f]"
)
_ROWS_FOR_THREADS = 20_000


def recognise(path: Path, head: Sequence[str], options: FitOptions) -> Reading | None:
    table = find_table(path, {"timestamp", "elapsed"}.issubset)
    if table and sum(table.position(name) is not None for name in _USUAL_COLUMNS.split()) == 2:
        table = None  # Two such common names do not make it JMeter's, nor its unit ms.
    if bare := re.match(r"\d{13}([,;\t|])\d+\1.*\1(?i:true|false)\b", head[0]):
        table = Table(path, bare[1], _USUAL_COLUMNS.split(), header_line=0)
    if table:
        # Columns far to the right cost time, so these are read only if they are likely to matter.
        start = "".join(head)
        columns = [
            *_XML_ATTRIBUTES,
            *["URL"] * ("null" in start),
            *["IdleTime"] * (_TRANSACTION in start),
        ]
        blocks = read_ahead(table.blocks(columns, options.skip_bad_rows, check_width=False))
    elif any(line.lstrip().startswith("<testResults") or "?><testResults" in line for line in head):
        blocks = _xml_blocks(path, options)
    else:
        return None
    reading = Reading("JMeter", "start", appends_runs=True)
    reading.batches = _batches(blocks, reading, options)
    return reading


def _batches(blocks: Iterator[Rows], reading: Reading, options: FitOptions) -> Iterator[Batch]:
    stamps = Stamps("timeStamp", options, usual_unit="ms")
    idle = 0
    for number, rows in enumerate(blocks):
        rows = _requests(rows)
        frame, idle = rows.frame, idle + rows.left_out
        if frame.is_empty():
            continue
        batch = Batch(
            stamps.read_ms(rows),
            durations_ms(rows, "elapsed", options.duration_unit or "ms"),
            frame.get_column("label", default=None),
            rows.is_false("success") if "success" in frame else None,
        )
        batch = replace(batch, is_parent=_parents(frame, batch))
        reading.exact_clock = stamps.unit == "ms"
        if number == 0 and "threadName" in frame:
            _study_threads(frame["threadName"], batch, reading, options)
        yield batch
    if idle:
        reading.notes.append(
            f"Samplers left out for sending nothing, as Debug Samplers do: {idle:,}."
        )


def _requests(rows: Rows) -> Rows:
    if "SampleCount" in rows.frame:
        counts = rows.text("SampleCount").cast(pl.Float64, strict=False)
        if (batched := counts > 1).any():
            raise rows.error(
                batched.arg_true()[0],
                "SampleCount",
                "so the row sums up several requests, and hides the slow ones. Run JMeter with "
                "mode=StrippedBatch, and not mode=Statistical.",
            )
    sends_nothing = pl.lit(False)
    if "label" in rows.frame and rows.frame["label"].str.starts_with("Debug ").any():
        sends_nothing |= pl.col("label").str.contains("^Debug (?:Sampler|PostProcessor)")
    if "URL" in rows.frame:
        sends_nothing |= (pl.col("URL") == "null") & (pl.col("elapsed") == "0")
    return rows.without(sends_nothing.fill_null(False))


def _parents(frame: pl.DataFrame, batch: Batch) -> pl.Series:
    """The rows whose time is also in other rows of the file."""
    absent = {"label": "", "threadName": "", "responseMessage": "", "IdleTime": "0"}
    frame = frame.with_columns(
        *(pl.lit(value).alias(name) for name, value in absent.items() if name not in frame),
        start=batch.stamp_ms,
        end=batch.stamp_ms + batch.took_ms,
    )
    label, thread, message, start, end = map(
        pl.col, ("label", "threadName", "responseMessage", "start", "end")
    )
    # Sub-results follow their parent, as LABEL-0 or under its own label.
    parents = (message == _HAS_CHILDREN) | (
        (thread.shift(-1) == thread)
        & (label.shift(-1) == label)
        & (thread != "")
        & (start.shift(-1) - start).is_between(0, 2)
        & (start.shift(-1) < end)
        & (end.shift(-1) <= end)
    )
    if frame["label"].str.ends_with("-0").any():
        parents |= label.shift(-1) == label + "-0"
    is_transaction = message.str.starts_with(_TRANSACTION).fill_null(False)
    if frame.select(is_transaction.any()).item():
        # A transaction may be saved without its children. If not, its thread shows them.
        idle_ms = pl.col("IdleTime").cast(pl.Float64, strict=False).fill_null(0)
        holds_next = (thread.shift(-1) == thread) & (start.shift(-1) < end + idle_ms)
        in_order = frame.sort(thread, start, ~is_transaction, -end)
        share = in_order.select(label, holds=holds_next.fill_null(False)).group_by(label).mean()
        parents |= is_transaction & label.is_in(
            share.filter(pl.col("holds") > 0.5)["label"].to_list()
        )
    return frame.select(parents.fill_null(False)).to_series()


def _study_threads(threads: pl.Series, batch: Batch, reading: Reading, options: FitOptions) -> None:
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


def _xml_blocks(path: Path, options: FitOptions) -> Iterator[Rows]:
    records: list[list[str | int | None]] = []
    parser = expat.ParserCreate()

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag in ("httpSample", "sample"):
            if open_samples:
                open_samples[-1]["rm"] = _HAS_CHILDREN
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
            chunk = _CONTROL.sub(b" ", stream.read(1 << 22) + stream.readline())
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
