"""A log's format as data, and the one reader of all formats that are so described."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from harness.importers.logs.model import Batch, Reading
from harness.importers.options import FitOptions, Marks
from harness.importers.samples import Floats
from harness.importers.times import Stamps, durations_ms
from harness.tables.table import Rows

HTTP_FAILURE = r"^(?:5\d\d|408|429|460|499)$"  # The last two: the client gave up waiting.
NO_REPLY = rf"{HTTP_FAILURE}|^(?:0|-1?)$"
NEVER = "^$"  # No blank line is read.
PERCENT_D = "%D"  # A unit: microseconds in httpd and from Tomcat 10, and milliseconds before.
_TOO_LONG_FOR_MS = 30_000


@dataclass(frozen=True)
class Format:
    """Says where the parts of a request are, and what they mean.

    The parts are `stamp`; `took` or `ended`; and perhaps `status`, `method` and `name`.
    """

    kind: str
    marks: Marks | None  # What the stamp marks. None if only the order of the lines can tell.
    unit: str | None = None  # Of `took`. None if each value carries its own.
    patterns: Sequence[str] = ()  # For lines: regular expressions with a group for each part.
    sign: str = NEVER  # A line that shows the format before any request does.
    fields: Mapping[str, str] = field(default_factory=dict)  # The column or key of each part.
    # A line without a time taken is a bad row if it matches `is_request` and not `no_request`.
    # Other such lines are left out, and counted.
    is_request: str = ""
    no_request: str = NEVER
    has_other_records: bool = False  # So leaving lines out is not worth a note.
    failure: str = HTTP_FAILURE
    stamp_unit: str | None = None
    names_are_raw: bool = True
    exact_clock: bool = False
    closed_loop: str | None = None
    untimed: str | None = None


def read(
    form: Format, blocks: Iterable[Rows], columns: Mapping[str, str], options: FitOptions
) -> Reading:
    """`columns` says what each part is called in the blocks, and so in messages."""
    reading = Reading(
        form.kind,
        form.marks or "end",
        closed_loop=form.closed_loop,
        exact_clock=form.exact_clock,
        names_are_raw=form.names_are_raw,
        untimed=form.untimed,
    )
    reading.batches = _batches(form, blocks, columns, reading, options)
    return reading


def _batches(
    form: Format,
    blocks: Iterable[Rows],
    columns: Mapping[str, str],
    reading: Reading,
    options: FitOptions,
) -> Iterator[Batch]:
    stamps = Stamps(columns["stamp"], options, form.stamp_unit)
    ends = Stamps(columns.get("ended", ""), options, form.stamp_unit)
    unit, marks = options.duration_unit or form.unit, options.time_marks or form.marks
    others = 0
    for rows in blocks:
        others += rows.left_out
        if not rows.frame.height:
            continue
        stamp_ms = stamps.read_ms(rows)
        if "ended" in columns:
            took_ms = ends.read_ms(rows) - stamp_ms
            rows.refuse(
                took_ms < 0, columns["ended"], "which is before the start. Remove the line."
            )
            took_ms[took_ms < 0] = np.nan
        elif "took" in columns:
            unit = _unit_of_percent_d(rows, columns["took"], reading) if unit == PERCENT_D else unit
            took_ms = durations_ms(rows, columns["took"], unit)
        else:
            took_ms = np.zeros(stamp_ms.size)
        if marks is None:
            marks = reading.stamps_mark = _marks_by_order(stamp_ms, took_ms)
            reading.notes.append(
                f"Time stamps are read as the {marks}s of requests, which fits the order of the "
                "lines. --time-marks start or end says which they are."
            )
        status, method, name = (
            rows.frame[columns[part]].cast(pl.String) if part in columns else None
            for part in ("status", "method", "name")
        )
        if method is not None and name is not None:
            name = pl.DataFrame([method.fill_null(""), name.alias("name")]).to_struct()
        yield Batch(stamp_ms, took_ms, name, None if status is None else _failed(status, form))
    if others and not form.has_other_records:
        reading.notes.append(f"Lines left out for not being timed requests: {others:,}.")


def _failed(status: pl.Series, form: Format) -> pl.Series:
    values = status.filter(status != "200").unique()  # Leaving out the usual one saves time.
    return status.is_in(
        values.filter(values.str.strip_chars().str.contains(form.failure)).to_list()
    )


def _unit_of_percent_d(rows: Rows, column: str, reading: Reading) -> str:
    if not np.nanmedian(np.r_[rows.numbers(column), 0]) >= _TOO_LONG_FOR_MS:
        raise rows.error(
            0,
            column,
            "with no unit. %D is microseconds in httpd and from Tomcat 10 (Spring Boot 3), and "
            "milliseconds before. Pass --duration-unit us or ms.",
        )
    reading.notes.append(
        "Times are read as microseconds, as httpd and Tomcat 10 write %D: as milliseconds, most "
        "requests would take over 30 s. --duration-unit overrides this."
    )
    return "us"


def _marks_by_order(stamp_ms: Floats, took_ms: Floats) -> Marks:
    """A line is written as its request ends. If both readings fit that, the burstier one wins."""
    known = ~np.isnan(stamp_ms + took_ms)
    stamp_ms, took_ms = stamp_ms[known], took_ms[known]
    slack_ms = 10 if (stamp_ms % 1000).any() else 1010

    def out_of_order(end_ms: Floats, slack_ms: float) -> int:
        return int(np.count_nonzero(np.maximum.accumulate(end_ms) - end_ms > slack_ms))

    def most_in_a_second(start_ms: Floats) -> int:
        return int(np.unique(start_ms // 1000, return_counts=True)[1].max(initial=0))

    as_ends, as_starts = out_of_order(stamp_ms, 10), out_of_order(stamp_ms + took_ms, slack_ms)
    if max(as_ends, as_starts) > 3 * min(as_ends, as_starts) + 2:
        return "start" if as_starts < as_ends else "end"
    return "start" if most_in_a_second(stamp_ms) > most_in_a_second(stamp_ms - took_ms) else "end"
