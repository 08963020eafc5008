"""Replay files: when each task arrives, and how long it runs."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.errors import InputError
from harness.tables.table import open_table

COLUMNS = ("arrival_s", "service_s")
MAX_ROWS = 5_000_000


def read_replay(path: Path) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Arrival and service times in seconds, by arrival. Ties keep the file's order."""
    blocks, count = [], 0
    for rows in open_table(path, COLUMNS).blocks(COLUMNS):
        count += rows.frame.height
        if count > MAX_ROWS:
            raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Replay a shorter part.")
        blocks.append([rows.numbers(column) for column in COLUMNS])
    if not blocks:
        raise InputError(f"{path} has no rows below its header. Add one for each task.")
    arrival_s, service_s = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    order = np.argsort(arrival_s, kind="stable")
    return arrival_s[order], service_s[order]
