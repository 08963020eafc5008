"""Random values that are worked out from a key, and so never need to be stored.

A task has a key, and each of its values comes from that key and the value's number. So any engine
can draw any task at any time, and gets the same one. These functions take NumPy arrays, and the
simulator compiles them for single values.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Raise this when a seed comes to give other tasks, so that `compare` stops pairing across it.
STREAMS_VERSION = 2

Keys = NDArray[np.uint64]
Floats = NDArray[np.float64]
Ints = NDArray[np.int32]

# The numbers of the values that belong to no operation. An operation's number is its index.
KIND, THINK, REPLICA, BACKOFF, STAGGER = range(2**21, 2**21 + 5)

# SplitMix64 (Steele, Lea and Flood, 2014).
_STEP = np.uint64(0x9E3779B97F4A7C15)
_MIX_1, _MIX_2 = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
RETRY_STEP = np.uint64(int(_STEP) * 2**22 % 2**64)  # From one attempt's key to the next one's.

# A table has a distribution's durations at chances of being exceeded from 2^-32 to 1. It has
# equally many for each power of two, so the far tail is as exact as the middle.
_CELL_BITS = 8
TABLE_SIZE = (32 << _CELL_BITS) + 2
_SHIFT = 52 - _CELL_BITS
_FIRST_CELL = 1023 << _CELL_BITS


def key_for(key: Any, number: Any) -> Any:
    bits = key + (np.uint64(number) + np.uint64(1)) * _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(31))


def chance(key: Any, number: Any) -> Any:
    """Evenly spread from 0 up to 1."""
    return np.int64(key_for(key, number) >> np.uint64(11)) * 2.0**-53


def float_bits(numbers: Any) -> Any:
    """Not by `np.float64(...)`, which before NumPy 2.4 makes a scalar of an array of one."""
    return numbers.astype(np.float64).view(np.int64)


def duration_s(tables: Any, start: Any, key: Any, number: Any) -> Any:
    """A draw from the table that begins at `start`."""
    rank = float_bits(np.int64(key_for(key, number) >> np.uint64(32)) + 1)
    cell = start + (rank >> _SHIFT) - _FIRST_CELL
    along = (rank & ((1 << _SHIFT) - 1)) * 2.0**-_SHIFT
    return tables[cell] + (tables[cell + 1] - tables[cell]) * along


def table_chances() -> Floats:
    """For each place in a table, the chance that a duration is longer."""
    ranks = ((np.arange(TABLE_SIZE) + _FIRST_CELL) << _SHIFT).view(np.float64)
    return np.minimum(ranks * 2.0**-32, 1 - 1e-4)  # At 1, a log-normal time would be 0.
