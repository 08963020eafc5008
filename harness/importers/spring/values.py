"""Text to values, by Boot's rules. No message repeats the text, which could be a secret."""

import re
from decimal import Decimal

from harness.importers.spring.keys import squash
from harness.importers.spring.model import JAVA_INT_MAX, UNBOUNDED
from harness.importers.spring.placeholders import Unresolved

UNIT_SECONDS = {
    unit: Decimal(seconds)
    for units, seconds in {
        "ns nanos nanoseconds": "1e-9",
        "us micros microseconds": "1e-6",
        "ms millis milliseconds": "1e-3",
        "s sec secs second seconds": "1",
        "m minute minutes": "60",
        "h hours": "3600",
        "d days": "86400",
    }.items()
    for unit in units.split()
}

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}|(?P<hex>0[xX][0-9a-fA-F]{1,16})")
_SIMPLE_DURATION = re.compile(r"([+-]?[0-9]{1,18})(ns|us|ms|s|m|h|d|)")
_ISO_DURATION = re.compile(
    r"(?P<sign>[+-]?)p(?!$)(?:(?P<d>N)d)?"
    r"(?:t(?!$)(?:(?P<h>N)h)?(?:(?P<m>N)m)?(?:(?P<s>N(?:[.,][0-9]{0,9})?)s)?)?".replace(
        "N", "[+-]?[0-9]{1,18}"
    )
)
_BOOLEANS = dict.fromkeys(("true", "on", "yes", "1"), True) | dict.fromkeys(
    ("false", "off", "no", "0"), False
)
_POLICIES = {squash(name): name for name in ("abort", "caller-runs", "discard", "discard-oldest")}


class Refused(Exception):
    """Boot would not start. The message continues a sentence that starts with the key."""


def whole_number(text: str) -> int:
    match = _INTEGER.fullmatch(text.strip())
    if not match:
        hint = " A comment needs a line of its own here." if "#" in text else ""
        raise Refused(f"is not a whole number. Write only digits, like 200, with no quotes.{hint}")
    return int(text, 16 if match["hex"] else 10)


def size(text: str) -> float:
    """A Java int. Integer.MAX_VALUE is how Java says unbounded."""
    number = whole_number(text)
    if abs(number) > JAVA_INT_MAX:
        raise Refused(f"does not fit a Java int. For no limit, write {JAVA_INT_MAX}.")
    return UNBOUNDED if number == JAVA_INT_MAX else number


def duration_s(text: str, bare_unit: str | None) -> float:
    """`45s` or `PT1M30S`. A bare number is in `bare_unit`, and unknown without one."""
    if simple := _SIMPLE_DURATION.fullmatch(text.lower()):
        unit = simple[2] or bare_unit
        if unit is None:
            raise Unresolved("has no unit (as 60s has), and only the Java code says which is meant")
        return float(int(simple[1]) * UNIT_SECONDS[unit])
    if iso := _ISO_DURATION.fullmatch(text.lower()):
        parts = (Decimal((iso[u] or "0").replace(",", ".")) * UNIT_SECONDS[u] for u in "dhms")
        return float(sum(parts)) * (-1 if iso["sign"] == "-" else 1)
    if text != text.strip():
        raise Refused("has a space around it, which Boot refuses in a duration. Remove it.")
    raise Refused("is not a duration. Write a whole number and one unit (90s), or PT1M30S.")


def time_unit(text: str) -> str:
    unit = squash(text.rpartition(".")[2])
    if unit not in UNIT_SECONDS:
        raise Refused("is not a time unit. Write it like SECONDS.")
    return unit


def boolean(text: str) -> bool:
    if text.strip().lower() not in _BOOLEANS:
        raise Refused("is neither true nor false. Write one of them.")
    return _BOOLEANS[text.strip().lower()]


def policy(text: str) -> str:
    """From `CallerRunsPolicy`, `CALLER_RUNS`, a full class name and the like."""
    name = squash(re.split(r"[.$]", text)[-1]).removesuffix("policy")
    if name not in _POLICIES:
        raise Unresolved("names a rejection policy other than the JDK's four")
    return _POLICIES[name]
