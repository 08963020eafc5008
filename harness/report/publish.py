"""Writes a result's plots and reports into its folder."""

import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import RunError
from harness.machine import machine_cpus
from harness.report.blocks import Report
from harness.report.charts import png
from harness.report.charts.model import Chart
from harness.report.charts.svg import to_svg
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
    write_report(charts, describe(evidence, charts), describe(evidence, charts, brief=True), folder)


def write_report(charts: Iterable[Chart], full: Report, brief: Report, folder: Path) -> None:
    svgs = {chart.name: to_svg(chart) for chart in charts}
    with ThreadPoolExecutor(machine_cpus()) as threads:
        pngs = threads.map(_png_from_a_process, svgs.values())
        write_file(folder / "report.md", to_markdown(brief))
        write_file(folder / "report.html", to_html(full))
        for (name, svg), picture in zip(svgs.items(), pngs, strict=True):
            write_file(folder / f"{name}.svg", svg)
            write_file(folder / f"{name}.png", picture)


def _png_from_a_process(svg: str) -> bytes:
    """Painting takes as long as the rest of a report, and holds the interpreter's lock."""
    command = [sys.executable, "-P", png.__file__]
    done = subprocess.run(command, input=svg.encode(), capture_output=True)
    if done.returncode:
        raise RunError(f"a plot could not be painted: {done.stderr.decode(errors='replace')}")
    return done.stdout
