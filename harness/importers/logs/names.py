"""The names of a log's requests. They are costly, so only a random sample of them is kept."""

from collections.abc import Callable

import numpy as np
import polars as pl

from harness.importers.logs.model import Reading
from harness.importers.samples import Indices
from harness.importers.selection import METHODS

_MOST_RAW = 100_000
_IDENTIFIER = r"/(?:[0-9]+|[0-9a-fA-F-]{12,})(/|$)"
_PATH = r'(?:https?://[^/\s"]+)?(/[^\s"?]*)'


class Sample:
    """Each request draws a lot, and the lowest lots of the whole log make the sample."""

    def __init__(self, size: int, reading: Reading) -> None:
        self._size, self._reading, self._seen = size, reading, 0
        self._parts: list[pl.DataFrame] = []
        self._random = np.random.default_rng(0)
        # Most that draw early drop out later. Still, many whole lines would fill the memory.
        self._tidies_at_once = size > _MOST_RAW

    def add(self, rows: Indices, names_of: Callable[[Indices], pl.Series] | None) -> None:
        lots = self._random.random(rows.size, np.float32)
        drawn = np.flatnonzero(lots < self._size / (self._seen + rows.size))
        names = names_of(rows[drawn]) if names_of else pl.repeat("", drawn.size, eager=True)
        names = tidied(names, self._reading) if self._tidies_at_once else names
        # A copy, or they would hold on to all the text that they were picked from.
        columns = {"row": self._seen + drawn, "lot": lots[drawn], "name": names + ""}
        self._parts.append(pl.DataFrame(columns))
        self._seen += rows.size

    def drawn(self) -> pl.DataFrame:
        """The `row` and the `name` of each."""
        return pl.concat(self._parts).filter(pl.col("lot") < self._size / self._seen)

    def grouped(self, names: pl.Series) -> pl.Series:
        """Of names that were drawn. One stands for /orders/17 and /orders/18."""
        names = names if self._tidies_at_once else tidied(names, self._reading)
        return names.str.replace_all(_IDENTIFIER, "/*${1}").fill_null("")


def tidied(names: pl.Series, reading: Reading) -> pl.Series:
    """The method and the path in a line or a URL; failing that, a line's logger and message."""
    if not reading.names_are_raw:
        return names
    raw = pl.col("raw").str
    request = raw.extract_groups(rf"(?-u:\b)((?:{METHODS}) ){_PATH}").struct
    found = pl.DataFrame({"raw": names}).select(request["1"] + request["2"]).to_series()
    if not found.has_nulls():
        return found
    path = raw.extract(rf'(?:^ ?|(?:uri|path)"?[=:] ?"?){_PATH}')
    message = raw.extract(r"([\w.$]+ +[-:] [A-Za-z ]*[A-Za-z])[ :,]").str.replace(" +", " ")
    return pl.DataFrame({"raw": names}).select(pl.coalesce(found, path, message)).to_series()
