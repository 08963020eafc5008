"""Heat maps over the grid, for latency, rejection, loss and memory."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.report import facts
from harness.report.charts import axes
from harness.report.charts.looks import Look, Marker
from harness.report.charts.model import Box, Chart, Dot, Key, Mark, Note, Panel, Target
from harness.report.plots import labels
from harness.report.plots.grid import Layout, lay_out
from harness.report.plots.shades import Shades
from harness.results.model import Evidence

NAMES = tuple(f"heatmap-{name}" for name in ("latency", "rejection", "loss", "memory"))
_MOST_COLUMNS_WRITTEN, _MOST_CELLS_WRITTEN = 4, 240  # What a phone has room for.
_WRITTEN_PX, _MARKED_PX = (70, 22), (16, 16)  # The least width of a cell, and its height.
_MOST_PX = 1200  # A longer side squeezes its cells, and names only some of them.
_MARKERS: dict[str, Marker] = {"backed": "dot", "inconclusive": "wedge", "failed": "square"}
_TESTED = Look("#1a9fff", 3)


def charts(evidence: Evidence) -> Iterator[Chart]:
    if evidence.answer or len({pool.name for pool in evidence.pools}) < 2:
        return
    rows, latency = evidence.summary_rows, facts.judged_latencies(evidence)[-1]
    estimated = "Estimated peak" if any(pool.engine == "sim" for pool in evidence.pools) else "Peak"
    maps = [
        ("latency", latency, f"{latency.label} latency"),
        ("rejection", facts.REJECTED, "Submissions rejected"),
        ("loss", facts.LOSS, "Tasks lost"),
        ("memory", facts.MEMORY, f"{estimated} memory growth"),
    ]
    if all(facts.LOSS.text(row) == facts.REJECTED.text(row) for row in rows):
        maps[1:3] = [("rejection", facts.LOSS, "Tasks rejected, and so lost")]
    layout = lay_out(evidence)
    for name, metric, title in maps:
        if values := axes.finite(metric.of(rows[index]) for index in layout.places):
            shades = Shades.spanning(values, metric)
            yield _chart(evidence, layout, shades, f"heatmap-{name}", title)


def _chart(evidence: Evidence, layout: Layout, shades: Shades, name: str, title: str) -> Chart:
    metric, shown = shades.metric, len(layout.places)
    written = len(layout.columns) <= _MOST_COLUMNS_WRITTEN and shown <= _MOST_CELLS_WRITTEN
    width_px, height_px = _WRITTEN_PX if written else _MARKED_PX
    wide_px, tall_px = width_px * len(layout.columns), max(height_px * len(layout.rows), 48)
    marks: list[list[Mark]] = [[] for _ in layout.panels]
    for index, (panel, row, column) in layout.places.items():
        figures, verdict = evidence.summary_rows[index], evidence.pools[index].verdict
        value, gap = metric.of(figures), 0.01 if written else 0.04
        sides = column + gap, column + 1 - gap
        marks[panel].append(Box(shades.fill(value), *sides, row + 0.04, row + 0.96, Target(index)))
        middle, ink = (column + 0.5, row + 0.5), shades.text_ink(value)
        if written:
            words = f"{facts.MARKS[verdict]} {metric.text(figures)}"
            marks[panel].append(Note(*middle, words, "middle", ink))
        elif verdict in _MARKERS:
            marks[panel].append(Dot(*middle, Look(ink, marker=_MARKERS[verdict])))
    tested = [index for index in facts.under_test(evidence) if index in layout.places]
    for panel, row, column in map(layout.places.__getitem__, tested):
        marks[panel].append(Box(_TESTED, column, column + 1, row, row + 1))
    across = _axis(layout.columns, layout.column_title, wide_px)
    down = _axis(layout.rows, layout.row_title, tall_px, downwards=True)
    size_px = min(tall_px, _MOST_PX), min(wide_px, _MOST_PX)
    panels = [
        Panel(across, down, own, heading, *size_px)
        for heading, own in zip(layout.panels, marks, strict=True)
    ]
    keys = shades.keys() + [
        Key(f"{labels.users_text(evidence.pools[at].name)}, under test", _TESTED) for at in tested
    ]
    limit = metric.limit(evidence)
    remarks = [*filter(None, [layout.shared])]
    remarks += [] if limit is None else [f"SLO ≤ {metric.show(limit)}"]
    title += f" ({'; '.join(remarks)})" if remarks else ""
    seen = {evidence.pools[index].verdict for index in layout.places}
    if written:
        legend = [Key(f"{mark} {word}", None) for word, mark in facts.MARKS.items() if word in seen]
    else:
        legend = [Key(word, Look(marker=each)) for word, each in _MARKERS.items() if word in seen]
        legend += [Key("no mark: refuted", None)] * ("refuted" in seen)
    caption = "Darker is worse. A cell's mark is its verdict on the whole SLO."
    if shown < len(evidence.pools):
        caption += f" It shows {shown:,} of the {len(evidence.pools):,} rows."
    keys = [*dict.fromkeys(keys), *legend]
    return Chart(name, title, caption, panels, keys, labels.source(evidence), tiled=True)


def _axis(
    names: Sequence[str], title: str, wanted_px: float, *, downwards: bool = False
) -> axes.Axis:
    axis = axes.named([labels.users_text(name, 34) for name in names], title, downwards=downwards)
    return replace(axis, ticks=axis.ticks[:: math.ceil(wanted_px / _MOST_PX)])
