"""A log's format as data, and the one reader of all formats that are so described."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from harness.importers.logs.model import Batch, Reading
from harness.importers.logs.parsed import Parsed
from harness.importers.logs.skimming import Lines, skim
from harness.importers.options import FitOptions, Marks
from harness.importers.samples import Floats, Indices
from harness.importers.times import Stamps, durations_ms
from harness.tables.table import Rows

HTTP_FAILURE = r"^(?:5\d\d|408|429|460|499)$"  # The last two: the client gave up waiting.
NO_REPLY = rf"{HTTP_FAILURE}|^(?:0|-1?)$"
NEVER = "^$"  # No blank line is read.
PERCENT_D = "%D"  # A unit: microseconds in httpd and from Tomcat 10, and milliseconds before.
_TOO_LONG_FOR_MS = 30_000
Sift = Callable[[Iterator[Parsed], Reading, FitOptions], Iterator[Parsed]]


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
    appends_runs: bool = False
    words: Sequence[str] = ()  # Further parts with few different values, for the next two to test.
    unwanted: pl.Expr | None = None  # Rows whose numbers are not even read.
    sift: Sift | None = None  # What only this tool's logs need: it drops rows, or marks them.


def read(
    form: Format, source: Lines | Iterable[Rows], columns: Mapping[str, str], options: FitOptions
) -> Reading:
    """`columns` says what each part is called in the rows, and so in messages."""
    reading = Reading(
        form.kind,
        form.marks or "end",
        closed_loop=form.closed_loop,
        names_are_raw=form.names_are_raw,
        untimed=form.untimed,
        appends_runs=form.appends_runs,
    )
    reading.batches = _batches(form, source, columns, reading, options)
    return reading


def _batches(
    form: Format,
    source: Lines | Iterable[Rows],
    columns: Mapping[str, str],
    reading: Reading,
    options: FitOptions,
) -> Iterator[Batch]:
    stamps = Stamps(columns["stamp"], options, form.stamp_unit)
    ends = Stamps(columns.get("ended", ""), options, form.stamp_unit)
    unit, marks = options.duration_unit or form.unit, options.time_marks or form.marks

    def timing(rows: Rows) -> list[Floats]:
        if rows.frame.is_empty():
            return [np.zeros(0)] * 2
        stamp_ms = stamps.read_ms(rows)
        if "ended" in columns:
            return [stamp_ms, ends.read_ms(rows)]
        if "took" not in columns:
            return [stamp_ms]
        return [stamp_ms, durations_ms(rows, columns["took"], "us" if unit == PERCENT_D else unit)]

    if isinstance(source, Lines):
        second = next((part for part in ("ended", "took") if part in columns), "")
        words = [part for part in ("status", *form.words) if part in columns]
        blocks = skim(source, ["stamp", second, *words], timing)
    else:
        blocks = (Parsed.in_full(rows, timing) for rows in source)
    others, is_first = 0, True
    for parsed in form.sift(blocks, reading, options) if form.sift else blocks:
        others += parsed.examples.left_out
        if not parsed.like.size:
            continue
        stamp_ms, took_ms = parsed.times_ms[0], _took_ms(parsed, columns)
        if is_first and unit == PERCENT_D and "took" in columns:
            _refuse_short_percent_d(parsed.examples, columns["took"], took_ms, reading)
        if is_first and marks is None:
            reading.stamps_mark = _marks_by_order(stamp_ms, took_ms)
            reading.notes.append(
                f"Time stamps are read as the {reading.stamps_mark}s of requests, which fits the "
                "order of the lines. --time-marks start or end says which they are."
            )
        is_first = False
        reading.exact_clock = form.exact_clock and form.stamp_unit in (None, stamps.unit)
        status = pl.col(columns.get("status", "status"))
        failed = parsed.test(status.str.strip_chars().str.contains(form.failure))
        names_of = partial(_names, parsed, form, columns) if "name" in columns else None
        yield Batch(stamp_ms, took_ms, failed, names_of, parsed.is_parent)
    if others and not form.has_other_records:
        reading.notes.append(f"Lines left out for not being timed requests: {others:,}.")


def _took_ms(parsed: Parsed, columns: Mapping[str, str]) -> Floats:
    stamp_ms, *second = parsed.times_ms
    if "ended" not in columns:
        return second[0] if second else np.zeros(stamp_ms.size)
    took_ms = second[0] - stamp_ms
    early = np.flatnonzero(took_ms < 0)
    parsed.refuse(early, columns["ended"], "which is before the start. Remove the line.")
    return took_ms


def _names(parsed: Parsed, form: Format, columns: Mapping[str, str], rows: Indices) -> pl.Series:
    if "name" in form.words:
        return parsed.words(rows, columns["name"])
    names = list(dict.fromkeys(columns[part] for part in ("method", "name") if part in columns))
    *method, name = parsed.rows(rows, names).frame[names]
    return method[0].fill_null("") + " " + name if method else name


def _refuse_short_percent_d(rows: Rows, column: str, took_ms: Floats, reading: Reading) -> None:
    if not 1000 * np.nanmedian(np.r_[took_ms, 0]) >= _TOO_LONG_FOR_MS:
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
