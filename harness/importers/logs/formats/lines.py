"""Logs that are read line by line, not as a table."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from harness.importers.logs.model import LogOptions
from harness.tables.blocks import line_blocks
from harness.tables.table import LINE, Rows

TEXT = "the text"


def read_lines(path: Path, options: LogOptions) -> Iterator[Rows]:
    """The lines that are not blank, in the column `TEXT`."""
    for block in line_blocks(path):
        frame = pl.DataFrame({TEXT: block.text_lines()}).with_row_index(LINE, block.first_line)
        rows = Rows(path, frame, lenient=options.skip_bad_rows)
        rows = rows.adding(pl.col(TEXT).str.strip_chars(" \r\ufeff"))
        rows = rows.where(pl.col(TEXT).str.contains(r"\S"))
        if rows.frame.height:
            yield rows
