"""JMeter's results, as CSV with or without a header, or as XML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from xml.parsers import expat

import numpy as np
import polars as pl

from harness.errors import InputError
from harness.importers.logs.fields import read_table
from harness.importers.logs.format import Format, read
from harness.importers.logs.model import Reading
from harness.importers.logs.parsed import Parsed
from harness.importers.options import FitOptions
from harness.importers.samples import Mask
from harness.tables.blocks import open_bytes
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
_ROWS_FOR_A_LABEL = 20
_LABEL, _THREAD, _MESSAGE = map(pl.col, ("label", "threadName", "responseMessage"))


def recognise(path: Path, head: Sequence[str], options: FitOptions) -> Reading | None:
    table = find_table(path, {"timestamp", "elapsed"}.issubset)
    if table and sum(table.position(name) is not None for name in _USUAL_COLUMNS.split()) == 2:
        table = None  # Two such common names do not make it JMeter's, nor its unit ms.
    if bare := re.match(r"\d{13}([,;\t|])\d+\1.*\1(?i:true|false)\b", head[0]):
        table = Table(path, bare[1], _USUAL_COLUMNS.split(), header_line=0)
    if table:
        return read_table(table, _FORMAT, options, ragged=True)
    if any(line.lstrip().startswith("<testResults") or "?><testResults" in line for line in head):
        return read(_FORMAT, _xml_blocks(path, options), _FORMAT.fields, options)
    return None


def _sift(blocks: Iterator[Parsed], reading: Reading, options: FitOptions) -> Iterator[Parsed]:
    holds_others: dict[str, bool] = {}  # By the label of a transaction.
    idle = 0
    for number, parsed in enumerate(blocks):
        _refuse_sums(parsed.examples)
        sends_nothing = _sends_nothing(parsed)
        parsed, idle = parsed.where(~sends_nothing), idle + int(sends_nothing.sum())
        parents = _has_sub_results(parsed) | _repeats_children(parsed, holds_others)
        if number == 0 and parents.size:
            _study_threads(parsed, parents, reading, options)
        yield replace(parsed, is_parent=parents)
    if idle:
        reading.notes.append(
            f"Samplers left out for sending nothing, as Debug Samplers do: {idle:,}."
        )


_FORMAT = Format(
    "JMeter",
    "start",
    "ms",
    fields={
        "stamp": "timeStamp",
        "took": "elapsed",
        "name": "label",
        "status": "success",
        "message": "responseMessage",
        "count": "SampleCount",
        "thread": "threadName",
        "url": "URL",
        "idle": "IdleTime",
    },
    failure="(?i)^false$",
    stamp_unit="ms",
    names_are_raw=False,
    exact_clock=True,
    appends_runs=True,
    words=("name", "message", "count"),
    sift=_sift,
)


def _refuse_sums(rows: Rows) -> None:
    if "SampleCount" not in rows.frame:
        return
    if (batched := rows.text("SampleCount").cast(pl.Float64, strict=False) > 1).any():
        raise rows.error(
            batched.arg_true()[0],
            "SampleCount",
            "so the row sums up several requests, and hides the slow ones. Run JMeter with "
            "mode=StrippedBatch, and not mode=Statistical.",
        )


def _sends_nothing(parsed: Parsed) -> Mask:
    found = parsed.test(_LABEL.str.contains("^Debug (?:Sampler|PostProcessor)"))
    if (instant := np.flatnonzero(parsed.times_ms[1] == 0)).size:
        found[instant] |= (parsed.rows(instant, ["URL"]).text("URL") == "null").to_numpy()
    return found


def _has_sub_results(parsed: Parsed) -> Mask:
    """Sub-results follow their parent, as LABEL-0 or under its own label."""
    parents = parsed.test(_MESSAGE == _HAS_CHILDREN)
    if (rows := np.flatnonzero(parsed.test(_LABEL.str.ends_with("-0"))[1:])).size:
        is_its_own = parsed.words(rows + 1, "label") == parsed.words(rows, "label") + "-0"
        parents[rows] |= is_its_own.fill_null(False).to_numpy()
    start_ms, took_ms = parsed.times_ms
    rows = np.flatnonzero(np.abs(start_ms[1:] - start_ms[:-1] - 1) <= 1)
    end_ms = start_ms[rows] + took_ms[rows]
    rows = rows[(start_ms[rows + 1] < end_ms) & (start_ms[rows + 1] + took_ms[rows + 1] <= end_ms)]
    same_label = parsed.words(rows, "label").eq_missing(parsed.words(rows + 1, "label"))
    if (rows := rows[same_label.to_numpy()]).size:
        threads = parsed.rows(np.r_[rows, rows + 1], ["threadName"]).text("threadName")
        own, following = threads[: rows.size], threads[rows.size :]
        parents[rows] |= ((own == following) & (own != "")).to_numpy()
    return parents


def _repeats_children(parsed: Parsed, holds_others: dict[str, bool]) -> Mask:
    """A transaction may be saved without its children. If not, its thread shows them."""
    is_transaction = _MESSAGE.str.starts_with(_TRANSACTION).fill_null(False)
    verdicts = dict(holds_others)
    if parsed.test(is_transaction & ~_LABEL.is_in([*verdicts])).any():
        start_ms, took_ms = parsed.times_ms
        columns = ["label", "threadName", "responseMessage", "IdleTime"]
        frame = parsed.rows(np.arange(start_ms.size), columns).frame
        start, end = pl.col("start"), pl.col("end")
        idle_ms = pl.col("IdleTime").cast(pl.Float64, strict=False).fill_null(0)
        holds_next = _THREAD.shift(-1).eq_missing(_THREAD) & (start.shift(-1) < end + idle_ms)
        in_order = frame.with_columns(start=start_ms, end=start_ms + took_ms).sort(
            _THREAD, start, ~is_transaction, -end
        )
        found = in_order.select(_LABEL, holds=holds_next.fill_null(False)).drop_nulls()
        for label, share, count in found.group_by(_LABEL).agg(pl.mean("holds"), pl.len()).rows():
            verdicts.setdefault(label, share > 0.5)
            if count >= _ROWS_FOR_A_LABEL:
                holds_others[label] = verdicts[label]
    return parsed.test(is_transaction & _LABEL.is_in([*filter(verdicts.get, verdicts)]))


def _study_threads(parsed: Parsed, parents: Mask, reading: Reading, options: FitOptions) -> None:
    """A thread sends one request at a time, which shows what the stamps mark."""
    rows = np.flatnonzero(~parents | parents.all())[:_ROWS_FOR_THREADS]
    stamp_ms, took_ms = (each[rows] for each in parsed.times_ms)
    frame = parsed.rows(rows, ["threadName"]).frame.with_columns(stamp=stamp_ms, took=took_ms)
    frame = frame.drop_nulls().drop_nans().sort(_THREAD, "stamp")
    gap = pl.col("stamp").diff()
    pairs = frame.with_columns(
        overlap_if_start=gap < pl.col("took").shift() - 1, overlap_if_end=gap < pl.col("took") - 1
    ).filter(_THREAD.shift() == _THREAD)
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
                frame = pl.DataFrame(records, schema=schema, orient="row").cast({LINE: pl.Int64})
                yield Rows(path, frame, lenient=options.skip_bad_rows)
                records.clear()
            if not chunk:
                return
