"""The scanner's view of a stretch of text: a hash of it, and the number or the clock in it.

Each function takes a hash so far, and returns it with the text mixed in, but not the numbers.
"""

from typing import Any

import numpy as np

from harness.engines.sim.compiling import inlined
from harness.importers.logs.simd import eight_bytes

NO_NUMBER = -1.0
_POINT, _COMMA, _COLON, _ZERO = b".,:0"
_MOST_DIGITS = 19  # These fit in 64 bits.
_POWERS = 10.0 ** np.arange(_MOST_DIGITS + 1)


@inlined
def with_byte(key: Any, byte: Any) -> Any:
    return key * 0x2545F4914F6CDD1D ^ byte


@inlined
def with_text(key: Any, data: Any, start: int, end: int) -> Any:
    for at in range(start, end, 8):
        first = min(at, len(data) - 8)
        word = (eight_bytes(data, first) >> 8 * (at - first)) << 8 * max(8 - (end - at), 0)
        key = with_byte(with_byte(key, word >> 32), word)
    return with_byte(key, end - start)


@inlined
def with_number(key: Any, data: Any, start: int, end: int, is_largest: bool) -> Any:
    """Returns the last number in the text too, or the largest."""
    number, at = NO_NUMBER, start
    while at < end:
        value, point = _digits(data, at, np.uint64(0))
        if point == at:
            key, at = with_byte(key, data[np.uint64(at)]), at + 1
            continue
        found, after = np.float64(value), point
        if _is_decimal_mark(data, point, end):
            key = with_byte(key, data[np.uint64(point)])
            value, after = _digits(data, point + 1, value)
            found = value / _POWERS[np.uint64(min(after - point - 1, _MOST_DIGITS))]
        if after - at > _MOST_DIGITS:
            return key, NO_NUMBER
        number = max(number, found) if is_largest else found
        key, at = with_byte(key, 256 + after - point), after
    return with_byte(key, number == 0), number  # Zero does not show its unit.


@inlined
def with_clock(key: Any, data: Any, start: int, clock: int, end: int) -> Any:
    """Returns the HH:MM:SS at `clock` too, with any fraction, in microseconds."""
    at = np.uint64(clock)
    if clock + 8 > end or data[at + np.uint64(2)] != _COLON or data[at + np.uint64(5)] != _COLON:
        return key, NO_NUMBER
    hours, minutes, seconds = _pair(data, clock), _pair(data, clock + 3), _pair(data, clock + 6)
    if hours > 23 or minutes > 59 or seconds > 59:
        return key, NO_NUMBER
    micros, after = 1e6 * ((hours * 60 + minutes) * 60 + seconds), clock + 8
    if _is_decimal_mark(data, after, end):
        fraction, last = _digits(data, after + 1, np.uint64(0))
        if not 0 < last - after - 1 <= 9:
            return key, NO_NUMBER
        micros += np.floor(fraction * 1e6 / _POWERS[np.uint64(last - after - 1)])
        key, after = with_byte(key, data[np.uint64(after)]), last
    key = with_byte(key, (hours > 0) + (hours > 11) + (hours > 12))  # PM runs 12, 1 ... 11.
    return with_text(with_text(key, data, start, clock), data, after, end), micros


@inlined
def _is_decimal_mark(data: Any, at: int, end: int) -> Any:
    return (at < end) & ((data[np.uint64(at)] == _POINT) | (data[np.uint64(at)] == _COMMA))


@inlined
def _digit(data: Any, at: Any) -> Any:
    """10 or more if it is none."""
    return np.uint8(data[np.uint64(at)] - _ZERO)


@inlined
def _pair(data: Any, at: int) -> Any:
    """100 or more unless both are digits."""
    tens, ones = np.int64(_digit(data, at)), np.int64(_digit(data, at + 1))
    return 10 * tens + ones + 100 * (ones > 9)


@inlined
def _digits(data: Any, start: int, before: Any) -> Any:
    """Goes on with a whole number. Returns it, and where it ends."""
    value, at = np.uint64(before), np.int64(start)
    while _digit(data, at) < 10:
        value, at = value * np.uint64(10) + _digit(data, at), at + 1
    return value, at
