"""Reads and writes quantities with units: `80ms`, `60/s`, `64KiB`, `0.1%`."""

import math
import re
from collections.abc import Callable, Mapping
from itertools import pairwise

from harness.errors import InputError
from harness.errors import quote as quote
from harness.spec.limits import MAX_CPUS, MAX_POOL_NUMBER


def _spelled(sizes: Mapping[str, float]) -> dict[str, float]:
    return {name: size for names, size in sizes.items() for name in names.split()}


# Text is compared case-folded, in which the micro sign is a Greek mu.
SECONDS = _spelled(
    {
        "ns nanos nanosecond nanoseconds": 1e-9,
        "us μs micros microsecond microseconds": 1e-6,
        "ms msec millis millisecond milliseconds": 1e-3,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "w week weeks": 604_800,
    }
)
_PER_SECOND = {f"/{unit}": 1 / seconds for unit, seconds in SECONDS.items()}
_PER_SECOND |= _spelled({"rps tps qps": 1, "rpm tpm qpm": 1 / 60})
_PER_SECOND |= {f"k{unit}": 1000 * rate for unit, rate in _PER_SECOND.items()}
_COUNTED = re.compile(r"(requests?|reqs?|tasks?|jobs?|calls?|ops?|messages?|msgs?|tx)?(/|per)")
_BYTES = {"B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "KB": 1e3, "MB": 1e6, "GB": 1e9}
_BYTES |= {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "byte": 1, "bytes": 1}
_QUANTITY = re.compile(r"([-+]?[.]?[0-9][0-9_.,]*(?:e[-+]?[0-9]+)?)(.*)")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}(?:\1[0-9]{3})*((?!\1)[.,][0-9]+)?")
_TIME_PART = re.compile(r"([0-9]+(?:\.[0-9]+)?)([^0-9.,]+)")
_LARGEST = 1e15


class AmbiguousError(InputError):
    """The text can be read in two ways. The message gives both."""


def _compact(value: object) -> str:
    return "".join(str(value).split()).casefold()


def _number(digits: str, value: object, *, runs_to_thousands: bool) -> float:
    """Either mark may stand for decimals or for thousands, where only one reading makes sense."""
    grouped = _GROUPED.fullmatch(digits)
    if grouped and len(re.findall("[.,]", digits)) > 1:
        digits = digits.replace(grouped[1], "")
    elif re.search(r"[1-9][0-9]*,[0-9]{3}$", digits) or (
        # As decimals, a third place that is 0 would be needless.
        grouped and runs_to_thousands and digits.endswith("0")
    ):
        mark, whole = "comma" if "," in digits else "dot", re.sub("[.,]", "", digits)
        raise AmbiguousError(
            f"the {mark} in {quote(value)} is ambiguous: it may mark thousands or decimals. "
            f"Write {whole} or {float(digits.replace(',', '.')):g}."
        )
    try:
        return float(digits.replace(",", ".").replace("_", ""))
    except ValueError:
        raise InputError(
            f"{quote(value)} is not one number. Use a dot for decimals, and nothing between "
            "thousands."
        ) from None


def _parse(
    value: object,
    units: Mapping[str, float],
    what: str,
    example: str,
    usual_units: str = "",
    runs_to_thousands: Callable[[float], bool] = lambda scale: False,
) -> float:
    match = _QUANTITY.fullmatch(_compact(value))
    if match is None:
        raise InputError(f"{quote(value)} is not a {what}. Write it like {example}.")
    digits, unit = match.groups()
    scale = {name.casefold(): size for name, size in units.items()}.get(_COUNTED.sub("/", unit))
    if scale is None:
        problem = "has an unknown unit" if unit else "has no unit, which is ambiguous"
        fix = f"Use {usual_units}, as in {example}." if usual_units else f"Write it like {example}."
        raise InputError(f"{quote(value)} {problem}. {fix}")
    number = _number(digits, value, runs_to_thousands=runs_to_thousands(scale))
    if not 0 <= number * scale <= _LARGEST:
        problem = "negative" if number < 0 else "too large"
        raise InputError(f"{quote(value)} is {problem}. Write a {what} like {example}.")
    # Rounding drops binary dust, so that 0.1% equals 0.001 and 9ms equals 0.009.
    return abs(float(f"{number * scale:.15g}"))


def parse_duration(value: object) -> float:
    """Seconds. Also reads falling parts such as 1h30m, and Java's PT30S."""
    text = re.sub(r"^p([0-9]+d)?t", r"\1", _compact(value))
    parts = _TIME_PART.findall(text) if len(text) < 100 else []
    scales = [SECONDS.get(unit, 0) for _, unit in parts]
    falling = scales and all(larger > smaller for larger, smaller in pairwise([*scales, 0]))
    if falling and "".join(map("".join, parts)) == text and (parts[1:] or text != _compact(value)):
        return sum(parse_duration("".join(part)) for part in parts)
    return _parse(value, SECONDS, "duration", "80ms", "us, ms, s, m, h, d", lambda unit: unit < 1)


def parse_rate(value: object) -> float:
    """Tasks per second."""
    return _parse(value, _PER_SECOND, "rate", "60/s", "/s, /m, /h, rps", lambda unit: unit <= 1)


def parse_size(value: object) -> int:
    """Bytes."""
    if short := re.fullmatch(r"([0-9.]{1,20})([kmg])", _compact(value)):
        start = short[0].upper()
        raise AmbiguousError(
            f"{quote(value)} is ambiguous: the JVM reads it as {start}iB, and Kubernetes as "
            f"{start}B. Write one of those."
        )
    usual = "B, KiB, MiB, GiB, KB, MB, GB"
    return round(_parse(value, _BYTES, "size", "64KiB", usual, lambda unit: unit <= 2**20))


def parse_whole(value: object) -> int:
    """A count: 200, 1,000, 10k or Integer.MAX_VALUE."""
    text = _compact(value)
    if text == "integer.max_value":
        return MAX_POOL_NUMBER
    if re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3}){1,4}", text):  # It has no decimals to mark.
        return int(text.replace(",", ""))
    if re.search(r"[0-9]\s+(?![0-9]{3}\b)[0-9]", str(value)):
        raise InputError(f"{quote(value)} is not one number. Put commas between those of a list.")
    count = _parse(value, {"": 1, "k": 1000}, "whole number", "200", "", lambda unit: unit == 1)
    if not count.is_integer():
        raise InputError(f"{quote(value)} is not a whole number. Write it like 200.")
    return int(count)


def parse_percentage(value: object) -> float:
    """A fraction. Only zero may go without the sign, since a bare 1 could be 1% or all."""
    if str(value).strip() in ("0", "0.0"):
        return 0.0
    return _parse(value, {"%": 0.01}, "percentage", "0.1%", "%")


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
