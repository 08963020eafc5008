"""Chooses requests by name and by time."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import polars as pl

from harness.errors import InputError, quote
from harness.importers.options import FitOptions
from harness.importers.samples import Floats, Mask
from harness.spec.units import parse_duration

METHODS = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS"


def matches(names: pl.Series, patterns: Sequence[str]) -> pl.Series:
    """Whole names in any letter case. `*` is any text, and a leading HTTP method is optional."""
    choices = (".*".join(map(pl.escape_regex, pattern.strip().split("*"))) for pattern in patterns)
    whole = rf"(?is)^\s*(?:(?:{METHODS}) )?(?:{'|'.join(choices)})\s*$"
    return names.str.contains(whole).fill_null(False)


def matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    column = pl.Series(list(names), dtype=pl.String)
    return column.filter(matches(column, patterns)).to_list()


def unknown_names(source: object, patterns: Sequence[str], names: pl.Series | None) -> InputError:
    missing = f"{source} has no request called {' or '.join(map(quote, patterns))}."
    if names is None or not names.count():
        return InputError(
            f"{missing} It holds no names: a CSV needs --name-column, and Locust "
            "--csv-full-history."
        )
    common = names.drop_nulls().alias("name").value_counts(sort=True)["name"].head(10)
    return InputError(
        f"{missing} Its names include {', '.join(map(quote, common))}; * is any text."
    )


def in_window(source: object, at_s: Floats, first_s: float, options: FitOptions) -> Mask:
    """The moments at or after --since, and before --until."""
    since_s = moment_s("--since", options.since, first_s) if options.since else -float("inf")
    until_s = moment_s("--until", options.until, first_s) if options.until else float("inf")
    # Epoch seconds are exact to under a microsecond.
    inside: Mask = (at_s >= since_s - 5e-7) & (at_s < until_s - 5e-7)
    if not inside.any():
        raise InputError(
            f"{source} has no request between --since and --until. Its requests start from "
            f"{at_s.min() - first_s:g}s to {at_s.max() - first_s:g}s."
        )
    return inside


def moment_s(option: str, text: str, origin_s: float, ago: bool = False) -> float:
    """In epoch seconds: a date, or a duration after the origin, or before it if `ago`."""
    try:
        if ":" not in text:
            seconds = parse_duration(text)
            return origin_s - seconds if ago else origin_s + seconds
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.timestamp()
    except ValueError:
        pass
    counted = "before now" if ago else "after the first request"
    raise InputError(
        f"{option} is {quote(text)}. Give a time {counted}, such as 90s, 5m or 7d, or a date "
        "with its offset, such as 2025-02-18T12:15:00+01:00 (Z if the log has none)."
    )
