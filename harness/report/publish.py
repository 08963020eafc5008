"""Writes a result's plots and reports into its folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from harness.report.blocks import Report
from harness.report.charts.files import to_png, to_svg
from harness.report.charts.model import Chart
from harness.report.content import describe
from harness.report.html import to_html
from harness.report.markdown import to_markdown
from harness.report.plots.gallery import NAMES, charts_of
from harness.results.files import write_file
from harness.results.model import Evidence

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def file_names(chart_names: Iterable[str] = NAMES) -> list[str]:
    """Every file that a report may write, so that a caller can first see if one is the user's."""
    plots = (f"{name}.{suffix}" for name in chart_names for suffix in ("png", "svg"))
    return ["report.html", "report.md", *plots]


def figures(evidence: Evidence) -> "dict[str, Figure]":
    """The report's plots, by the stem of their file's name."""
    from harness.report.charts.figure import to_figure  # matplotlib is slow to import.

    return {chart.name: to_figure(chart) for chart in charts_of(evidence)}


def publish(evidence: Evidence, folder: Path) -> None:
    charts = charts_of(evidence)
    write_charts(charts, folder)
    write_reports(describe(evidence, charts), describe(evidence, charts, brief=True), folder)


def write_charts(charts: Iterable[Chart], folder: Path) -> None:
    for chart in charts:
        write_file(folder / f"{chart.name}.svg", svg := to_svg(chart))
        write_file(folder / f"{chart.name}.png", to_png(svg))


def write_reports(full: Report, brief: Report, folder: Path) -> None:
    write_file(folder / "report.md", to_markdown(brief))
    write_file(folder / "report.html", to_html(full))
