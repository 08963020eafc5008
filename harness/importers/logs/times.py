"""Reads columns of time stamps and of durations as milliseconds, without guessing a unit."""

import re
from contextlib import suppress

import numpy as np
import polars as pl

from harness.importers.logs.model import Floats, LogOptions
from harness.tables.table import Rows

UNIT_MS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3}
_UNIT_WORDS = {
    "ns": "ns|nanos|nanoseconds",
    "us": "us|μs|micros|microseconds",
    "ms": "ms|msec|millis|milliseconds",
    "s": "s|sec|secs|seconds",
}
# From 2001 to 2096, an epoch time in one unit is never a valid one in another.
_EPOCH_MS = (1e12, 4e12)
_DATES = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%b/%Y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y"),
    *("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %B %Y", "%B %d, %Y"),
]
_CLOCKS = ["%H:%M:%S%.f", "%H:%M:%S%.f%#z", "%I:%M:%S%.f %p"]
_FORMATS = [
    f"{date.replace('%Y', year)} {clock}"
    for year in ("%Y", "%y")
    for date in _DATES
    for clock in _CLOCKS
    if year == "%Y" or date.endswith("%Y")
]


def unit_in_name(column: str) -> str | None:
    """The unit that ends a name such as `took_ms`, `tookMs` or `Took (seconds)`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold())
    last = words[-1] if len(words) > 1 else ""
    return next((unit for unit, names in _UNIT_WORDS.items() if re.fullmatch(names, last)), None)


def durations_ms(rows: Rows, column: str, unit: str | None) -> Floats:
    """Bare numbers in `unit` or, with no unit given, values that carry their own."""
    if unit:
        return rows.numbers(column) * UNIT_MS[unit]
    parts = rows.text(column).str.extract_groups(r"^(.*\d)\s*(ns|[uµμ]s|ms|s)$").struct.unnest()
    units = parts["2"].str.replace("[µμ]", "u")
    if units.count() == 0 or (units.has_nulls() and not rows.lenient):
        problem = "with no unit. Pass --duration-unit s, ms, us or ns."
        raise rows.error(units.is_null().arg_true()[0], column, problem)
    scale: Floats = units.replace_strict(UNIT_MS, default=None).to_numpy()
    return rows.adding(parts["1"].alias(column)).numbers(column) * scale


class Stamps:
    """Reads a column of epoch numbers or dates, in the form that its first rows show."""

    def __init__(self, column: str, options: LogOptions, usual_unit: str | None = None) -> None:
        self._column = column
        self.unit = options.time_unit or unit_in_name(column)
        self._usual_unit = usual_unit
        self._own_format = options.time_format
        self._formats: list[str] | None = None  # Empty for numbers; two if day and month may swap.
        self._swap_shift_ms: float | None = None

    def read_ms(self, rows: Rows) -> Floats:
        if self._formats is None:
            self._formats = self._find_formats(rows)
        return self._dates_ms(rows, self._formats) if self._formats else self._numbers_ms(rows)

    def _numbers_ms(self, rows: Rows) -> Floats:
        numbers = rows.numbers(self._column)
        if self.unit is None and not np.isnan(numbers).all():
            typical = np.nanmedian(numbers)
            epoch = (u for u, ms in UNIT_MS.items() if _EPOCH_MS[0] <= typical * ms < _EPOCH_MS[1])
            self.unit = next(epoch, self._usual_unit)
            if self.unit is None:
                problem = "which is not an epoch time. Pass --time-unit s, ms, us or ns."
                raise rows.error(0, self._column, problem)
        return numbers * UNIT_MS[self.unit or "ms"]

    def _find_formats(self, rows: Rows) -> list[str]:
        if self._own_format:
            return [self._own_format.replace(".%f", "%.f")]
        first = Rows(rows.path, rows.frame.head(100)).text(self._column)
        if first.len() > 1 and first.str.contains(r"^\d[.,]\d{1,5}[Ee]\+?(09|9|1\d)$").all():
            problem = "as a spreadsheet rounds it. Use the file that the tool wrote."
            raise rows.error(0, self._column, problem)
        if first.str.contains(r"^[-+\d.,Ee]+$").any() and not first.str.contains(":").any():
            return []
        first = _tidied(first)
        counts = {form: _parse_ms(first, form).count() for form in _FORMATS}
        best = max(counts.values())
        if best == 0:
            problem = (
                "which is neither an epoch time nor a date with seconds. "
                "Pass its spelling, such as --time-format '%d.%m.%Y %H:%M:%S'."
            )
            raise rows.error(0, self._column, problem)
        return [form for form, count in counts.items() if count == best]

    def _dates_ms(self, rows: Rows, formats: list[str]) -> Floats:
        text = rows.text(self._column)
        text = text if self._own_format else _tidied(text)
        readings = {form: _parse_ms(text, form) for form in formats}
        best = max(reading.count() for reading in readings.values())
        self._formats = [form for form in formats if readings[form].count() == best]
        chosen, rival = (readings[self._formats[at]] for at in (0, -1))
        rows.refuse(
            chosen.is_null().to_numpy(),
            self._column,
            f"which is not a date like {self._formats[0]!r}. Correct the row or --time-format.",
        )
        self._require_one_timeline(rows, (chosen - rival).round(0))
        stamps_ms: Floats = chosen.to_numpy()
        return stamps_ms

    def _require_one_timeline(self, rows: Rows, shift_ms: pl.Series) -> None:
        """Whether 01/02 is in January matters only if the log has another date too."""
        if self._swap_shift_ms is None and shift_ms.count():
            self._swap_shift_ms = shift_ms.drop_nulls()[0]
        if shift_ms.count() and (differs := shift_ms != self._swap_shift_ms).any():
            problem = (
                "and the day could come before or after the month. "
                "Say which, as in --time-format '%d/%m/%Y %H:%M:%S'."
            )
            raise rows.error(differs.arg_true()[0], self._column, problem)


def _tidied(dates: pl.Series) -> pl.Series:
    """One space before the clock, none before the offset, and a point before any fraction."""
    return (
        dates.str.replace(r"(\d)(?:[Tt:_]|,?\s+)(\d\d?:\d\d:\d\d)(?:[.,](\d+))?", "${1} ${2}.${3}")
        .str.replace(r"(:\d\d)\.(\D|$)", "${1}${2}")
        .str.replace(r"\s*(?:Z|z|UTC|GMT)$", "+00:00")
        .str.replace(r"\s+([-+]\d)", "${1}")
    )


def _parse_ms(dates: pl.Series, form: str) -> pl.Series:
    """Epoch milliseconds, or null. A date with no offset counts as UTC."""
    with suppress(pl.exceptions.PolarsError):
        parsed = dates.str.to_datetime(form, time_unit="us", strict=False).dt.epoch("us") / 1000
        # "%Y" would take the 25 of 01/02/25 for the year 25.
        return parsed.set((parsed < -1e11).fill_null(False), None)
    return pl.Series([None] * dates.len(), dtype=pl.Float64)
