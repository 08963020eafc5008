"""Gathers the chosen requests from the readers of one log, or of several."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from harness.errors import InputError
from harness.importers import selection
from harness.importers.logs.model import Batch, Log, Reading, Summary
from harness.importers.logs.names import Sample, tidied
from harness.importers.options import FitOptions
from harness.importers.samples import Floats, Mask, at_percentiles
from harness.spec.limits import MAX_RUN_S
from harness.spec.units import format_duration
from harness.tables.blocks import read_ahead
from harness.tables.table import BadRowError

MAX_REQUESTS = 20_000_000
_SAMPLE = 100_000
_DAY_S = 86_400
_LONGEST_S = MAX_RUN_S - 3600  # Leaves a run the time to drain.
_BETWEEN_RUNS_S = 3600


def refuse_too_many(source: object, count: float) -> None:
    if count > MAX_REQUESTS:
        raise InputError(
            f"{source} has more than {MAX_REQUESTS:,} requests. Choose some with --name, "
            "or cut out the part that matters."
        )


def gather(readings: Sequence[tuple[Path, Reading]], options: FitOptions) -> Log:
    source = ", ".join(str(path) for path, _ in readings)
    requests = _Requests(readings[0][1], options)
    # Absurd values overflow on the way, and are then refused for the time that they span.
    with np.errstate(over="ignore", invalid="ignore"):
        try:
            for path, reading in readings:
                requests.read(path, reading)
        except BadRowError as error:
            raise InputError(f"{error} --skip-bad-rows counts and skips such rows.") from error
        reading = _joined([reading for _, reading in readings])
        start_ms, took_ms, failed, sample = requests.chosen(source, reading)
        duration_s = _span_s(source, start_ms, took_ms, reading)
    took_s = np.divide(took_ms, 1000, out=took_ms)
    with ThreadPoolExecutor(2) as threads:
        naming = threads.submit(requests.sample.grouped, sample["name"])
        sorting = [threads.submit(np.sort, took_s)]
        start_s = _from_first_s(start_ms, requests.has_whole_seconds)
        sorting.append(threads.submit(np.sort, start_s))
        (sorted_end_s := start_s + took_s).sort()
        sorted_took_s, sorted_start_s = (each.result() for each in sorting)
    if options.duration_unit and sorted_took_s[took_s.size // 2] > 30:
        reading.notes.append(
            "Most requests take over 30 s. If they did not, check --duration-unit."
        )
    if requests.has_whole_seconds:
        reading.notes.append(
            "Time stamps are whole seconds, so requests are spread at random within each "
            "second, and sharper bursts cannot be seen."
        )
    return Log(
        ", ".join(path.name for path, _ in readings),
        reading,
        start_s,
        took_s,
        sorted_start_s,
        sorted_end_s,
        sorted_took_s,
        failed,
        _summarise(duration_s, sorted_took_s, failed, reading),
        sample["row"].to_numpy().astype(np.intp),
        naming.result(),
    )


def _from_first_s(start_ms: Floats, spread: bool) -> Floats:
    """In place, which saves memory."""
    random = np.random.default_rng(0)
    for part_ms in np.array_split(start_ms, 64) if spread else ():
        part_ms += random.uniform(0, 1000, part_ms.size)
    start_ms -= start_ms.min()
    return np.divide(start_ms, 1000, out=start_ms)


def _joined(readings: Sequence[Reading]) -> Reading:
    if len(readings) == 1:
        return readings[0]
    return replace(
        readings[0],
        notes=list(dict.fromkeys(note for reading in readings for note in reading.notes)),
        closed_loop=next(filter(None, (reading.closed_loop for reading in readings)), None),
        untimed=next(filter(None, (reading.untimed for reading in readings)), None),
        totals=None,
    )


class _Requests:
    def __init__(self, first: Reading, options: FitOptions) -> None:
        self.options = options
        self.has_whole_seconds = True
        # Starts, times taken, failures and parents. Room that is never touched takes no memory.
        self._columns = [np.zeros(MAX_REQUESTS, kind) for kind in (float, float, bool, bool)]
        self._first_ms, self._count = np.inf, 0
        self._left_out: Counter[str] = Counter()
        self._other_names: pl.Series | None = None
        # A window of time will discard much of the sample.
        self.sample = Sample(_SAMPLE * (10 if options.since or options.until else 1), first)

    def read(self, path: Path, reading: Reading) -> None:
        by_name = self.options.names and not reading.stand_ins
        batches = read_ahead(map(_with_all_names, reading.batches)) if by_name else reading.batches
        for batch in batches:
            is_end = (self.options.time_marks or reading.stamps_mark) == "end"
            start_ms = batch.stamp_ms - batch.took_ms if is_end else batch.stamp_ms
            keep = ~np.isnan(batch.stamp_ms + batch.took_ms)
            self._left_out["Unreadable rows skipped"] += int(np.count_nonzero(~keep))
            self._first_ms = start_ms.min(where=keep, initial=self._first_ms)
            if by_name:
                keep &= self._named(path, batch, reading, keep)
            if not (rows := np.flatnonzero(keep)).size:
                continue
            refuse_too_many(path, self._count + rows.size)
            parts = start_ms, batch.took_ms, batch.failed, batch.is_parent
            for column, part in zip(self._columns, parts, strict=True):
                if part is not None:
                    column[self._count :][: rows.size] = part if keep.all() else part[rows]
            self._count += rows.size
            self.sample.add(rows, batch.names_of)
            self.has_whole_seconds = self.has_whole_seconds and _is_coarse(batch, reading, keep)

    def _named(self, path: Path, batch: Batch, reading: Reading, readable: Mask) -> Mask:
        if batch.names_of is None:
            raise selection.unknown_names(path, self.options.names, None)
        self._other_names = names = tidied(batch.names_of(np.arange(readable.size)), reading)
        named: Mask = selection.matches(names, self.options.names).to_numpy()
        self._left_out["Requests left out for having other names"] += int((readable & ~named).sum())
        return named

    def chosen(self, source: str, reading: Reading) -> tuple[Floats, Floats, Mask, pl.DataFrame]:
        """Starts, times taken, failures and the sample."""
        if not self._count and self._other_names is not None:
            raise selection.unknown_names(source, self.options.names, self._other_names)
        if not self._count:
            raise InputError(
                f"{source} holds no readable requests ({reading.kind} log). Check that it is whole."
            )
        reading.notes += [f"{why}: {count:,}." for why, count in self._left_out.items() if count]
        start_ms, took_ms, failed, parents = (each[: self._count] for each in self._columns)
        self._columns.clear()
        sample = self.sample.drawn()
        keep = ~parents | parents.all()
        if not keep.all():
            reading.notes.append(
                f"Transaction or parent rows left out, since they repeat their children: "
                f"{parents.sum():,}. To use them instead, choose them with --name."
            )
        if self.options.since or self.options.until:
            at_s, first_s = start_ms[keep] / 1000, self._first_ms / 1000
            inside = selection.in_window(source, at_s, first_s, self.options)
            reading.notes.append(f"Requests outside the time window: {(~inside).sum():,}.")
            keep[keep] = inside
        if keep.all():
            return start_ms, took_ms, failed, sample
        keep_rows = sample["row"].to_numpy()
        sample = sample.with_columns(row=np.cumsum(keep)[keep_rows] - 1).filter(keep[keep_rows])
        if sample.is_empty():
            sample = pl.DataFrame({"row": np.arange(keep.sum())}).with_columns(name=pl.lit(""))
        return start_ms[keep], took_ms[keep], failed[keep], sample


def _with_all_names(batch: Batch) -> Batch:
    if batch.names_of is None:
        return batch
    return replace(batch, names_of=batch.names_of(np.arange(batch.took_ms.size)).gather)


def _is_coarse(batch: Batch, reading: Reading, keep: Mask) -> bool:
    # Small numbers are offsets that somebody chose, not readings of a coarse clock.
    stamp_ms = batch.stamp_ms[keep]
    whole = (np.array_equal(np.rint(ms / 1000) * 1000, ms) for ms in (stamp_ms[:99], stamp_ms))
    return bool(not reading.exact_clock and stamp_ms[0] > 1e11 and all(whole))


def _span_s(source: str, start_ms: Floats, took_ms: Floats, reading: Reading) -> float:
    parts = zip(np.array_split(start_ms, 64), np.array_split(took_ms, 64), strict=True)
    last_ms = max((starts + took).max(initial=-np.inf) for starts, took in parts)  # Saves memory.
    span_s = float(last_ms - start_ms.min()) / 1000
    is_too_long = not (span_s <= _LONGEST_S and start_ms.max() < 1e14)
    some_ms = np.sort(start_ms[:: 1 + start_ms.size // 10_000])  # These have the gaps of all.
    has_gap = np.diff(np.r_[start_ms.min(), some_ms, start_ms.max()]).max() > 1000 * _BETWEEN_RUNS_S
    if has_gap and (is_too_long or reading.appends_runs):
        starts_s = np.sort(start_ms) / 1000
        before = int(np.diff(starts_s).argmax())
        gap_s = starts_s[before + 1] - starts_s[before]
        if gap_s > max(_BETWEEN_RUNS_S, span_s / 4) and starts_s[0] >= 0 and starts_s[-1] < 1e11:
            between = datetime.fromtimestamp(starts_s[before + 1] - 60, UTC)
            gap = f"{gap_s / _DAY_S:,.1f} days" if gap_s > 2 * _DAY_S else format_duration(gap_s)
            raise InputError(
                f"{source} has a gap of {gap} after its first {before + 1:,} requests: a second "
                f"run was appended, or there is a stray time stamp. Pick the part before it with "
                f"--until {between:%Y-%m-%dT%H:%M:%SZ}, or the part after it with "
                f"--since {between:%Y-%m-%dT%H:%M:%SZ}."
            )
    if is_too_long:
        raise InputError(
            f"{source} spans {span_s / _DAY_S:,.6g} days, and must span less than "
            f"{MAX_RUN_S // _DAY_S}. Check the units, or choose a part with --since and --until."
        )
    return span_s


def _summarise(duration_s: float, sorted_took_s: Floats, failed: Mask, reading: Reading) -> Summary:
    figures_ms = (1000 * at_percentiles(sorted_took_s, [50, 99])).tolist()
    if totals := reading.totals:
        duration_s, figures_ms = totals.duration_s, totals.median_and_p99_ms or figures_ms
    median_ms, p99_ms = (None if reading.untimed else round(ms, 6) for ms in figures_ms)
    return Summary(failed.size, int(failed.sum()), round(duration_s, 6), median_ms, p99_ms)
