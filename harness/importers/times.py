"""Reads columns of time stamps and of durations as milliseconds, without guessing a unit."""

import re
from contextlib import suppress
from string import ascii_letters

import numpy as np
import polars as pl

from harness.importers.options import FitOptions
from harness.importers.samples import Floats
from harness.tables.table import Rows

UNIT_MS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3}
UNIT_WORDS = {
    "ns": "nanoseconds|nanos|ns",
    "us": "microseconds|micros|us|μs|µs",
    "ms": "milliseconds|millis|msec|ms",
    "s": "seconds|secs|sec|s",
}
# From 2001 to 2096, an epoch time in one unit is never a valid one in another.
_EPOCH_MS = (1e12, 4e12)
_DATES = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%b/%Y", "%d-%b-%Y", "%d %b %Y", "%b %d, %Y"),
    *("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %B %Y", "%B %d, %Y"),
]
_CLOCKS = ["%H:%M:%S%.f", "%H:%M:%S%.f%#z", "%I:%M:%S%.f %p"]
_MINUTE_CLOCKS = ["%H:%M", "%I:%M %p"]  # As a spreadsheet shows a time.
_DATES += [date.replace("%Y", "%y") for date in _DATES if date.endswith("%Y")]


def unit_in_name(column: str) -> str | None:
    """The unit that ends a name such as `took_ms`, `tookMs` or `Took (seconds)`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold())
    return _unit(words[-1]) if len(words) > 1 else None


def _unit(word: str) -> str | None:
    return next((unit for unit, names in UNIT_WORDS.items() if re.fullmatch(names, word)), None)


def durations_ms(rows: Rows, column: str, unit: str | None) -> Floats:
    """Values that carry their own unit, as `250ms` and `PT0.25S` do, or bare numbers in `unit`."""
    if unit and not rows.frame[column].cast(pl.String).str.contains(r"[sS]\s*$").any():
        return rows.numbers(column) * UNIT_MS[unit]
    text = rows.text(column).str.strip_prefix("PT")
    numbers = text.str.strip_chars_end(f"{ascii_letters}µμ ")
    words = text.str.slice(numbers.str.len_chars())
    units = {word: _unit(word.strip().lower()) if word else unit for word in words.unique()}
    scales = {word: UNIT_MS.get(known or "", np.nan) for word, known in units.items()}
    scale: Floats = words.replace_strict(scales, return_dtype=pl.Float64).to_numpy()
    unknown = np.isnan(scale) & (numbers != "").to_numpy()
    if unknown.any() and (np.isnan(scale).all() or not rows.lenient):
        problem = "with no unit. Pass --duration-unit s, ms, us or ns."
        raise rows.error(int(unknown.argmax()), column, problem)
    return rows.adding(numbers.alias(column)).numbers(column) * scale


class Stamps:
    """Reads a column of epoch numbers or dates, in the form that its first rows show."""

    def __init__(
        self,
        column: str,
        options: FitOptions,
        usual_unit: str | None = None,
        needs_seconds: bool = True,
    ) -> None:
        self._clocks = _CLOCKS if needs_seconds else _CLOCKS + _MINUTE_CLOCKS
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
        # Only dates with the same marks between their parts are worth trying.
        dates = [date for date in _DATES if first.str.contains(date[2], literal=True).any()]
        forms = (f"{date} {clock}" for date in dates for clock in self._clocks)
        counts = {form: _parse_ms(first, form).count() for form in forms}
        best = max(counts.values(), default=0)
        if best == 0:
            problem = (
                "which is neither an epoch time nor a date with seconds. "
                "Pass its spelling, such as --time-format '%d.%m.%Y %H:%M:%S'."
            )
            raise rows.error(0, self._column, problem)
        return [form for form, count in counts.items() if count == best]

    def _dates_ms(self, rows: Rows, formats: list[str]) -> Floats:
        text = rows.frame[self._column].cast(pl.String).fill_null("")
        # Thousands of rows share a second, so each distinct text is parsed once.
        runs = text.alias("text").rle().struct.unnest()
        distinct = runs["value"].unique(maintain_order=True)
        bare = distinct.str.strip_chars()
        tidy = bare if self._own_format else _tidied(bare)
        readings = {form: _parse_ms(tidy, form) for form in formats}
        best = max(reading.count() for reading in readings.values())
        self._formats = [form for form in formats if readings[form].count() == best]
        chosen, rival = (readings[self._formats[at]] for at in (0, -1))
        by_run = runs["value"].replace_strict(distinct, chosen, return_dtype=pl.Float64)
        stamps_ms = np.repeat(by_run.to_numpy(), runs["len"].to_numpy())
        rows.refuse(
            np.isnan(stamps_ms),
            self._column,
            f"which is not a date like {self._formats[0]!r}. Correct the row or --time-format.",
        )
        # Whether 01/02 is in January matters only if the log has another date too.
        shift_ms = (chosen - rival).round(0)
        if self._swap_shift_ms is None and shift_ms.count():
            self._swap_shift_ms = shift_ms.drop_nulls()[0]
        if shift_ms.count() and (differs := shift_ms != self._swap_shift_ms).any():
            problem = (
                "and the day could come before or after the month. "
                "Say which, as in --time-format '%d/%m/%Y %H:%M:%S'."
            )
            row = (text == distinct.filter(differs)[0]).arg_true()[0]
            raise rows.error(row, self._column, problem)
        return stamps_ms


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
