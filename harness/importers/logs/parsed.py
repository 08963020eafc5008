"""A block of a log's requests, of which perhaps only some examples were read in full."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from harness.importers.samples import Floats, Indices, Mask
from harness.tables.table import LINE, Rows

Timing = Callable[[Rows], Sequence[Floats]]  # The stamps, and then any times taken or ends, in ms.


@dataclass(frozen=True)
class Parsed:
    """Each request has its own times, and the same words, such as its status, as its example."""

    examples: Rows
    like: Indices  # For each request, the row of its example.
    times_ms: Sequence[Floats]
    lines: Indices
    fetch: Callable[[Indices, Sequence[str]], pl.DataFrame] | None = None  # Columns of some lines.
    is_parent: Mask | None = None

    @classmethod
    def in_full(cls, rows: Rows, timing: Timing) -> "Parsed":
        return cls(rows, np.arange(rows.frame.height), timing(rows), rows.frame[LINE].to_numpy())

    def test(self, on_words: pl.Expr) -> Mask:
        frame = self._text(on_words.meta.root_names())
        passes: Mask = frame.select(on_words.fill_null(False)).to_series().to_numpy()
        return passes.take(self.like) if passes.any() else np.zeros(self.like.size, bool)

    def words(self, rows: Indices, column: str) -> pl.Series:
        return self._text([column]).to_series().gather(self.like[rows])

    def rows(self, rows: Indices, columns: Sequence[str]) -> Rows:
        """Any columns of these requests, as text. That takes far longer than their words do."""
        frame, places, lines = self._text(columns), self.like[rows], self.lines[rows]
        unread = self.examples.frame[LINE].to_numpy()[places] != lines
        present = [name for name in columns if name in self.examples.frame]
        if self.fetch and present and unread.any():
            places[unread] = frame.height + np.arange(np.count_nonzero(unread))
            frame = pl.concat([frame, self.fetch(lines[unread], present)[present]], how="diagonal")
        return replace(self.examples, frame=frame[places].hstack([pl.Series(LINE, lines)]))

    def refuse(self, rows: Indices, column: str, problem: str) -> None:
        """If bad rows are skipped, these become unreadable instead."""
        if rows.size:
            self.rows(rows[:1], [column]).refuse(np.ones(1, bool), column, problem)
            self.times_ms[0][rows] = np.nan

    def where(self, keep: Mask) -> "Parsed":
        if keep.all():
            return self
        times_ms = [each[keep] for each in self.times_ms]
        return replace(self, like=self.like[keep], times_ms=times_ms, lines=self.lines[keep])

    def _text(self, columns: Sequence[str]) -> pl.DataFrame:
        """Of the examples. A column that the log lacks is null."""
        frame, found = self.examples.frame, {}
        for name in columns:
            column = (
                frame[name] if name in frame else pl.Series(dtype=pl.String).clear(frame.height)
            )
            found[name] = column if column.dtype == pl.String else column.cast(pl.String)
        return pl.DataFrame(found)
