"""Finds a queue that never emptied, although the log has no calm part to compare with.

A server that is always busy replies at its own pace. So requests that come after a lull wait less,
by just that lull. With no queue, a request's time owes nothing to when the others came.
"""

import math

import numpy as np

from harness.importers.logs.model import Log
from harness.importers.samples import Floats, Mask

_MOST_REQUESTS = 60_000
_FEWEST_GROUPS = 100
_SHORTEST_LULL_S = 0.002  # Logs round times to milliseconds.
_SAVED = (0.5, 1.5)  # Of a lull. It is 1 if the queue was never empty, and 0 with none.
_ERRORS = 4.5


def rate_behind_standing_queue(log: Log, usable: Mask) -> float | None:
    """The requests served in a second, if they queued all through the middle of the log."""
    middle, half = log.sorted_start_s.size // 2, _MOST_REQUESTS // 2
    from_s, to_s = log.sorted_start_s[max(0, middle - half) : middle + half][[0, -1]]
    rows = np.flatnonzero((log.start_s >= from_s) & (log.start_s <= to_s) & usable)
    rows = np.random.default_rng(0).permutation(rows)  # The log's order is no guide to ties.
    rows = rows[np.argsort(log.start_s[rows])]
    if rows.size < _FEWEST_GROUPS or not _lulls_shorten_times(log.start_s[rows], log.took_s[rows]):
        return None
    served = rows[~log.failed[rows]]
    ends_s = np.sort(log.start_s[served] + log.took_s[served])[served.size // 10 :]
    ends_s = ends_s[: ends_s.size * 8 // 9]
    return float((ends_s.size - 1) / np.ptp(ends_s)) if ends_s.size > _FEWEST_GROUPS else None


def _lulls_shorten_times(start_s: Floats, took_s: Floats) -> bool:
    """Compares each group of requests with the next."""
    # A reply may bring a new request. So two groups must have come before any of them is answered.
    window_s = np.median(took_s) / 2
    start_s, took_s = start_s[took_s >= window_s], took_s[took_s >= window_s]
    if window_s < 5 * _SHORTEST_LULL_S:
        return False
    size = int(start_s.size / max(2 * np.ptp(start_s) / window_s, _FEWEST_GROUPS))
    if not size:
        return False
    gaps_s, rises_s = (
        np.diff(each[: each.size // size * size].reshape(-1, size).mean(axis=1))
        for each in (start_s, took_s)
    )
    rushes, _, lulls = np.array_split(np.argsort(gaps_s), 3)
    error_s = rises_s.std() * math.sqrt(2 / lulls.size)
    # Rare pauses would mislead the mean, and replies that are sent in batches the median.
    for usual in (np.mean, np.median):
        lull_s = usual(gaps_s[lulls]) - usual(gaps_s[rushes])
        saved_s = usual(rises_s[rushes]) - usual(rises_s[lulls])
        least_s = max(_SAVED[0] * lull_s, _ERRORS * error_s, _SHORTEST_LULL_S)
        if not least_s < saved_s < _SAVED[1] * lull_s:
            return False
    return True
