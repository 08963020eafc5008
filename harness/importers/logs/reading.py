"""Tells which kind a log is, and gathers the chosen requests from its reader."""

from pathlib import Path

import numpy as np
import polars as pl

from harness.errors import InputError
from harness.importers.logs import selection
from harness.importers.logs.formats import access, gatling, generic, jmeter, k6, locust
from harness.importers.logs.model import (
    Floats,
    Log,
    LogOptions,
    Mask,
    Reading,
    Summary,
    nearest_rank,
    sort,
)
from harness.spec.limits import MAX_RUN_S
from harness.spec.units import quote
from harness.tables.blocks import open_bytes, read_head
from harness.tables.table import BadRowError, find_table

_KINDS = (jmeter.recognise, k6.recognise, locust.recognise, gatling.recognise, access.recognise)
_DAY_S = 86_400
_LONGEST_S = MAX_RUN_S - 3600  # Leaves a run the time to drain.


def read_log(path: Path, options: LogOptions) -> Log:
    reading = _recognise(path, options)
    # Absurd values overflow on the way, and are then refused for the time that they span.
    with np.errstate(over="ignore", invalid="ignore"):
        try:
            stamp_ms, took_ms, failed, first_ms = _gather(path, reading, options)
        except BadRowError as error:
            raise InputError(f"{error} --skip-bad-rows counts and skips such rows.") from error
        start_ms = _starts_ms(stamp_ms, took_ms, reading, options)
        if options.since or options.until:
            inside = selection.in_window(path, start_ms, first_ms, options)
            reading.notes.append(f"Requests outside the time window: {(~inside).sum():,}.")
            stamp_ms, start_ms, took_ms = stamp_ms[inside], start_ms[inside], took_ms[inside]
            failed = failed[inside]
        took_s = took_ms / 1000
        sorted_took_s = sort(took_s)
        summary = _summarise(_span_s(path, start_ms, took_ms), sorted_took_s, reading)
    if not reading.exact_clock and _has_whole_seconds(stamp_ms):
        start_ms = start_ms + np.random.default_rng(0).uniform(0, 1000, start_ms.size)
        reading.notes.append(
            "Time stamps are whole seconds, so requests are spread at random within each "
            "second, and sharper bursts cannot be seen."
        )
    start_s = start_ms - start_ms.min()
    start_s /= 1000
    return Log(reading, start_s, took_s, sorted_took_s, failed, summary)


def _recognise(path: Path, options: LogOptions) -> Reading:
    if options.time_column:
        return generic.read(path, options.time_column, options)
    with open_bytes(path) as stream:
        if stream.read(4) == b"\0\0\0\0":
            raise InputError(
                f"{path} looks like the binary log of a recent Gatling, whose format is private. "
                "Use the text log of an older version, or the server's access log."
            )
    head = read_head(path)
    for recognise in _KINDS:
        if reading := recognise(path, head, options):
            if options.name_column or (options.duration_column and recognise != access.recognise):
                raise InputError(f"{path}: to choose its columns, pass --time-column too.")
            return reading
    summaries = ({"name", "requestcount"}, {"label", "samples"})
    if find_table(path, lambda keys: any(map(keys.issuperset, summaries))):
        raise InputError(
            f"{path} is a summary, with no single requests. Use Locust's _stats_history.csv, "
            "or JMeter's results file (-l results.jtl)."
        )
    raise InputError(
        f"{path} is not a log of JMeter, k6 (--out csv or json), Gatling, Locust or nginx: it "
        f"starts with {quote(next(filter(str.strip, head), ''))}. For any other CSV, pass "
        "--time-column and --duration-column."
    )


def _starts_ms(stamp_ms: Floats, took_ms: Floats, reading: Reading, options: LogOptions) -> Floats:
    return stamp_ms - took_ms if (options.time_marks or reading.stamps_mark) == "end" else stamp_ms


def _gather(
    path: Path, reading: Reading, options: LogOptions
) -> tuple[Floats, Floats, Mask, float]:
    """Stamps, times taken and failures of the named requests, and the log's earliest start."""
    parts, some_names = [], None
    first_ms, unreadable, other_names, count = np.inf, 0, 0, 0
    for batch in reading.batches:
        size = batch.stamp_ms.size
        start_ms = _starts_ms(batch.stamp_ms, batch.took_ms, reading, options)
        keep = ~(np.isnan(batch.stamp_ms) | np.isnan(batch.took_ms))
        unreadable += size - int(np.count_nonzero(keep))
        first_ms = start_ms.min(where=keep, initial=first_ms)
        if options.names and not reading.stand_ins:
            if batch.names is None:
                raise selection.unknown_names(path, options.names, None)
            some_names = batch.names if some_names is None else some_names
            named = selection.matches(batch.names, options.names).to_numpy()
            other_names += int(np.count_nonzero(keep & ~named))
            keep &= named
        part = [
            batch.stamp_ms,
            batch.took_ms,
            _mask(batch.failed, size),
            _mask(batch.is_parent, size),
        ]
        parts.append(part if keep.all() else [column[keep] for column in part])
        count += int(np.count_nonzero(keep))
        selection.refuse_too_many(path, count)
    if not count and other_names:
        raise selection.unknown_names(path, options.names, some_names)
    if not count:
        raise InputError(
            f"{path} holds no readable requests ({reading.kind} log). Check that the test sent any."
        )
    if unreadable:
        reading.notes.append(f"Unreadable rows skipped: {unreadable:,}.")
    if other_names:
        reading.notes.append(f"Requests left out for having other names: {other_names:,}.")
    stamp_ms, took_ms, failed, parents = map(np.concatenate, zip(*parts, strict=True))
    if parents.any() and not parents.all():
        reading.notes.append(
            f"Transaction or parent rows left out, since they repeat their children: "
            f"{parents.sum():,}. To use them instead, choose them with --name."
        )
        stamp_ms, took_ms, failed = stamp_ms[~parents], took_ms[~parents], failed[~parents]
    return stamp_ms, took_ms, failed, first_ms


def _mask(values: pl.Series | None, size: int) -> Mask:
    return np.zeros(size, bool) if values is None else values.fill_null(False).to_numpy()


def _has_whole_seconds(stamp_ms: Floats) -> bool:
    # Small numbers are offsets that somebody chose, not readings of a coarse clock.
    return stamp_ms[0] > 1e11 and not any((ms % 1000).any() for ms in (stamp_ms[:99], stamp_ms))


def _span_s(path: Path, start_ms: Floats, took_ms: Floats) -> float:
    span_ms = float((start_ms + took_ms).max() - start_ms.min())
    if not (span_ms <= 1000 * _LONGEST_S and start_ms.max() < 1e14):
        raise InputError(
            f"{path} spans {span_ms / 1000 / _DAY_S:,.6g} days, and must span less than "
            f"{MAX_RUN_S // _DAY_S}. Check the units, look for a stray time stamp, or choose a "
            "part with --since and --until."
        )
    return span_ms / 1000


def _summarise(duration_s: float, sorted_took_s: Floats, reading: Reading) -> Summary:
    median_ms, p99_ms = (1000 * nearest_rank(sorted_took_s, [50, 99])).tolist()
    if totals := reading.totals:
        duration_s = totals.duration_s
        median_ms, p99_ms = totals.median_and_p99_ms or (median_ms, p99_ms)
    return Summary(
        tasks=sorted_took_s.size,
        duration_s=round(duration_s, 6),
        mean_rate=round(sorted_took_s.size / duration_s, 6) if duration_s >= 1e-6 else None,
        median_ms=round(median_ms, 6),
        p99_ms=round(p99_ms, 6),
    )
