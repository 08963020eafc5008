"""All the plots of a result."""

from harness.report.charts.model import Chart
from harness.report.plots import (
    capacity,
    fixes,
    heatmaps,
    loads,
    percentiles,
    service,
    time_spent,
    timeline,
    tradeoff,
    workload,
)
from harness.results.model import Evidence

_IN_ORDER = (
    capacity,
    fixes,
    service,
    time_spent,
    loads,
    heatmaps,
    tradeoff,
    percentiles,
    timeline,
    workload,
)
NAMES = tuple(name for module in _IN_ORDER for name in module.NAMES)


def charts_of(evidence: Evidence) -> list[Chart]:
    """Those that this result has the data for."""
    return [chart for module in _IN_ORDER for chart in module.charts(evidence)]
