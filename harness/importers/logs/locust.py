"""Locust's `_stats_history.csv`: running totals, from which stand-in requests are drawn."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from harness.errors import InputError
from harness.importers.logs.gathering import refuse_too_many
from harness.importers.logs.model import Batch, Ceiling, Reading, Totals
from harness.importers.options import FitOptions
from harness.importers.samples import Floats
from harness.importers.selection import matches, unknown_names
from harness.importers.times import Stamps
from harness.tables.table import Rows, Table, find_table

_COUNT, _FAILURES, _USERS = "Total Request Count", "Total Failure Count", "User Count"
_MEAN, _MIN = "Total Average Response Time", "Total Min Response Time"
_ALL = "aggregated"
_STEADY_COUNT = 100
_QUEUEING_RISE, _CALM_RISE = 1.3, 1.1


def recognise(path: Path, head: Sequence[str], options: FitOptions) -> Reading | None:
    table = find_table(path, {"timestamp", "name", "totalrequestcount", "50%"}.issubset)
    return _read(table, options) if table else None


def _read(table: Table, options: FitOptions) -> Reading:
    percents = {
        name: float(match[1].replace(",", "."))
        for name in table.columns
        if (match := re.fullmatch(r"(100|\d\d?(?:[.,]\d+)?) ?%", name))
    }
    names = ["Timestamp", "Type", "Name", _COUNT, _FAILURES, _USERS, _MEAN, _MIN, *percents]
    frames = [rows.frame.cast(pl.String) for rows in table.blocks(names)]
    reading = Reading("Locust", "start", closed_loop="Locust's users wait for their replies")
    reading.notes.append(
        "Locust's history holds totals, not requests: percentiles are rounded, and bursts "
        "between two snapshots cannot be seen."
    )
    if not frames:
        return reading
    rows = Rows(table.path, pl.concat(frames), table.separator)
    overall = rows.text("Name").str.to_lowercase() == _ALL
    chosen = matches(rows.text("Name"), options.names) & ~overall if options.names else overall
    if not chosen.any() and options.names:
        raise unknown_names(table.path, options.names, rows.text("Name").filter(~overall))
    if not chosen.any():
        raise InputError(f"{table.path} has no 'Aggregated' rows. Use the file that Locust wrote.")
    # Only --csv-full-history adds rows by name, and its percentiles cover recent seconds only.
    recent = not overall.all()
    keys = [name for name in ("Type", "Name") if name in rows.frame]
    histories = [
        _History(Rows(rows.path, frame, rows.separator), percents, options)
        for frame in rows.where(chosen).frame.partition_by(keys)
    ]
    refuse_too_many(table.path, sum(history.counts.sum() for history in histories))
    histories = [history for history in histories if history.counts.any()]
    reading.batches = [history.requests(recent, reading) for history in histories]
    reading.stand_ins = True
    failed, count = sum(h.failed for h in histories), sum(h.counts.sum() for h in histories)
    if failed > count / 100:
        reading.notes.append(
            f"{failed:,} of {count:,.0f} requests failed, and "
            "Locust's percentiles include them, so those are not task times. The failures are "
            "taken to be the quickest requests."
        )
    if len(histories) == 1 and not (options.since or options.until):
        reading.totals = histories[0].totals(recent)
    elif not recent:
        reading.notes.append("Task times cover the whole test: its percentiles are running totals.")
    return reading


def _rises(totals: Floats) -> Floats:
    added = np.diff(totals, prepend=0)
    return np.where(added < 0, totals, added)  # --reset-stats starts anew.


class _History:
    """The snapshots of one name, in order of time."""

    def __init__(self, rows: Rows, percents: dict[str, float], options: FitOptions) -> None:
        stamp_ms = Stamps("Timestamp", options, usual_unit="s").read_ms(rows)
        order = np.argsort(stamp_ms, kind="stable")
        self.rows = Rows(rows.path, rows.frame[order], rows.separator)
        self.stamp_ms = stamp_ms[order]
        self.keep_queueing = options.keep_queueing
        self.totals_so_far = np.floor(self.rows.numbers(_COUNT))
        self.counts = _rises(self.totals_so_far)
        self.failures = np.minimum(_rises(np.nan_to_num(self._optional(_FAILURES))), self.counts)
        self.failed = int(self.failures.sum())
        self.percents = sorted(percents.values())
        columns = sorted(percents, key=percents.__getitem__)
        self.points_ms = np.column_stack([self._optional(column) for column in columns])
        # Besides N/A, Locust writes a row of zeros when it has no recent percentiles.
        highest_ms = self.points_ms.max(axis=1)
        self.measured = np.flatnonzero(
            highest_ms > 0 if (highest_ms > 0).any() else highest_ms == 0
        )
        if self.counts.any() and not self.measured.size:
            raise self.rows.error(-1, columns[0], "and no row has percentiles. Run a longer test.")

    def _optional(self, column: str) -> Floats:
        values = np.full(self.stamp_ms.size, np.nan)
        if column in self.rows.frame:
            given = ~self.rows.text(column).str.to_uppercase().is_in(["N/A", ""])
            values[given.to_numpy()] = self.rows.where(given).numbers(column)
        return values

    def totals(self, recent: bool) -> Totals:
        duration_s = float(self.stamp_ms[-1] - self.stamp_ms[0]) / 1000
        if recent:
            return Totals(duration_s)
        last = self.points_ms[self.measured[-1]]
        median_ms, p99_ms = np.interp([50, 99], self.percents, last).tolist()
        return Totals(duration_s, (median_ms, p99_ms))

    def requests(self, recent: bool, reading: Reading) -> Batch:
        random = np.random.default_rng(0)
        counts = self.counts.astype(np.int64)
        row_of_request = np.repeat(np.arange(counts.size), counts)
        step_ms = np.median(np.diff(self.stamp_ms)) if counts.size > 1 else 0
        widths_ms = np.diff(self.stamp_ms, prepend=self.stamp_ms[0] - max(step_ms, 1000))
        offsets_ms = widths_ms[row_of_request] * random.random(row_of_request.size)
        sources, sizes = np.array([self._calm_row(reading) if not recent else 0]), [counts.sum()]
        if recent:
            following = np.searchsorted(self.measured, np.arange(counts.size))
            sources, sizes = self.measured[following.clip(max=self.measured.size - 1)], [*counts]
        least_ms = self._optional(_MIN)
        took_ms = [
            self._draw_ms(row, least_ms[row], size, random, evenly=not recent)
            for row, size in zip(sources, sizes, strict=True)
            if size
        ]
        failures = self.failures[counts > 0] if recent else [self.failed]
        failed = [ms.argsort().argsort() < n for ms, n in zip(took_ms, failures, strict=True)]
        start_ms = self.stamp_ms[row_of_request] - offsets_ms
        return Batch(start_ms, np.concatenate(took_ms), np.concatenate(failed))

    def _draw_ms(
        self, row: int, least_ms: float, size: int, random: np.random.Generator, evenly: bool
    ) -> Floats:
        """Times that follow a row's percentiles: one from each of `size` equal slices."""
        points_ms = np.maximum.accumulate(self.points_ms[row])
        shares = (random.permutation(size) + (1 if evenly else random.random(size))) / size
        lowest_ms = np.fmin(least_ms, points_ms[0])
        took_ms: Floats = np.interp(100 * shares, [0, *self.percents], [lowest_ms, *points_ms])
        return took_ms

    def _calm_row(self, reading: Reading) -> int:
        """The last snapshot before more users made the mean response time climb."""
        last = int(self.measured[-1])
        steady = self.measured[self.totals_so_far[self.measured] >= _STEADY_COUNT]
        mean_ms, users = self._optional(_MEAN)[steady], self._optional(_USERS)[steady]
        if self.keep_queueing or not steady.size or np.isnan(mean_ms).any():
            return last
        calm = np.flatnonzero(mean_ms <= _CALM_RISE * mean_ms.min())[-1]
        if not (mean_ms[-1] > _QUEUEING_RISE * mean_ms[calm] and users.max() > users[calm]):
            return last
        after = slice(steady[calm] + 1, None)
        seconds = max(self.stamp_ms[-1] - self.stamp_ms[steady[calm]], 1) / 1000
        reading.ceiling = Ceiling(
            max(float((self.counts - self.failures)[after].sum()), 1) / seconds,
            np.array([np.nanmax(users)], np.intp),
            f"beyond {users[calm]:,.0f} users the mean response time rose from "
            f"{mean_ms[calm]:,.0f} ms to {mean_ms[-1]:,.0f} ms",
        )
        return int(steady[calm])
