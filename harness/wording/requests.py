"""What became of the requests, and the pool's own view of them, if the load went over HTTP."""

import math
from collections.abc import Iterator

from harness.results.model import PoolResult
from harness.spec.slo import latency_column
from harness.spec.units import format_count, format_number
from harness.wording.phrases import show_ms


def http_remarks(result: PoolResult) -> Iterator[str]:
    figures = {column: value for column, value in result.figures.items() if not math.isnan(value)}
    counts = {
        column.removeprefix("http_").replace("_", " "): value
        for column, value in figures.items()
        if column.startswith("http_") and value
    }
    if sent := counts.pop("sent", 0):
        fates = ", ".join(f"{format_number(count)} {fate}" for fate, count in counts.items())
        yield f"Of {format_count(sent, 'HTTP request')} in a run: {fates}."
    pairs = [
        f"p{rank} was {show_ms(figures[f'pool_{column}'])} "
        f"(the client saw {show_ms(figures[column])})"
        for rank in (50, 99)
        if {(column := latency_column(rank)), f"pool_{column}"} <= figures.keys()
    ]
    if pairs:
        yield f"Inside the pool, {' and '.join(pairs)}."
