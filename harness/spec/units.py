"""Reads and writes quantities with units: `80ms`, `60/s`, `64KiB`, `0.1%`."""

import math
import re
from collections.abc import Mapping

from harness.errors import InputError
from harness.errors import quote as quote
from harness.spec.limits import MAX_CPUS

SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}
_PER_SECOND = {f"/{unit}": 1 / seconds for unit, seconds in SECONDS.items()}
_BYTES = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "KB": 1e3, "MB": 1e6, "GB": 1e9}
# Keyed by case-folded text, in which the micro sign is a Greek mu.
_SPELLINGS = {"μs": "us", "sec": "s", "min": "m", "/sec": "/s", "/min": "/m"}
_QUANTITY = re.compile(r"([-+]?(?:[0-9][0-9_]*(?:[.,][0-9]+)?|\.[0-9]+)(?:e[-+]?[0-9]+)?)(.*)")
_LARGEST = 1e15


def _parse(value: object, units: Mapping[str, float], what: str, example: str) -> float:
    match = _QUANTITY.fullmatch("".join(str(value).split()).casefold())
    if match is None:
        raise InputError(f"{quote(value)} is not a {what}. Write it like {example}.")
    digits, unit = match.groups()
    if re.search(r"[1-9][0-9]*,[0-9]{3}$", digits):
        raise InputError(
            f"the comma in {quote(value)} is ambiguous. Use a dot for decimals, and nothing "
            "between thousands."
        )
    number = float(digits.replace(",", ".").replace("_", ""))
    scale = {name.casefold(): size for name, size in units.items()}.get(_SPELLINGS.get(unit, unit))
    if scale is None:
        problem = "has an unknown unit" if unit else "has no unit, which is ambiguous"
        known = ", ".join(filter(None, units))
        fix = f"Use {known}, as in {example}." if known else f"Write it like {example}."
        raise InputError(f"{quote(value)} {problem}. {fix}")
    if not 0 <= number * scale <= _LARGEST:
        problem = "negative" if number < 0 else "too large"
        raise InputError(f"{quote(value)} is {problem}. Write a {what} like {example}.")
    # Rounding drops binary dust, so that 0.1% equals 0.001 and 9ms equals 0.009.
    return abs(float(f"{number * scale:.15g}"))


def parse_duration(value: object) -> float:
    """Seconds."""
    return _parse(value, SECONDS, "duration", "80ms")


def parse_rate(value: object) -> float:
    """Tasks per second."""
    return _parse(value, _PER_SECOND, "rate", "60/s")


def parse_size(value: object) -> int:
    """Bytes."""
    return round(_parse(value, _BYTES, "size", "64KiB"))


def parse_percentage(value: object) -> float:
    """A fraction. Only zero may go without the sign, since a bare 1 could be 1% or all."""
    if str(value).strip() in ("0", "0.0"):
        return 0.0
    return _parse(value, {"%": 0.01}, "percentage", "0.1%")


def parse_share(value: object) -> float:
    """A fraction of a whole."""
    share = parse_percentage(value)
    if share > 1:
        raise InputError(f"{quote(value)} is more than the whole. Write 0% to 100%.")
    return share


def parse_factor(value: object) -> float:
    """A multiplier above zero."""
    factor = _parse(value, {"": 1, "x": 1}, "factor", "1.5")
    if not 1e-6 <= factor <= 1e6:
        raise InputError(f"{quote(value)} is out of range. Write a factor above 0, like 1.5.")
    return factor


def parse_cpus(value: object) -> int | float:
    """Cores, which Kubernetes also writes in thousandths: 1500m."""
    cores = _parse(value, {"": 1, "m": 1e-3}, "number of CPUs", "2, 1.5 or 1500m")
    if not 0.001 <= cores <= MAX_CPUS:
        raise InputError(f"{quote(value)} is out of range. Write from 1m to {MAX_CPUS} CPUs.")
    return int(cores) if cores.is_integer() else cores


def format_number(value: float) -> str:
    """About three significant digits, with no exponent."""
    if abs(value) >= 99.95:
        return f"{value:,.0f}"
    return f"{float(f'{value:.3g}'):f}".rstrip("0").rstrip(".")


def format_duration(seconds: float) -> str:
    if not math.isfinite(seconds):
        return "unknown"
    if seconds < 0.9995:
        return f"{format_number(seconds * 1000)} ms"
    if seconds < 600:
        return f"{format_number(seconds)} s"
    if seconds < 7200:
        return f"{format_number(seconds / 60)} min"
    return f"{format_number(seconds / 3600)} h"


def format_share(fraction: float) -> str:
    return f"{format_number(fraction * 100)}%"


def format_size(size_bytes: float) -> str:
    unit = next((unit for unit in ("GiB", "MiB", "KiB") if size_bytes >= _BYTES[unit]), "B")
    return f"{format_number(size_bytes / _BYTES[unit])} {unit}"


def format_count(count: float, noun: str) -> str:
    return f"{format_number(count)} {noun}{'' if count == 1 else 's'}"
