import io
import itertools
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread
from matplotlib.text import Text

import harness
from harness.report.charts import axes
from harness.report.charts.figure import to_figure
from harness.report.charts.looks import Look
from harness.report.charts.model import Box, Chart, Dot, Key, Line, Panel, Rule
from harness.report.charts.png import to_png
from harness.report.charts.svg import to_svg
from harness.report.plots.agreement import Pair, agreement_chart
from harness.report.plots.gallery import charts_of
from harness.report.plots.grid import lay_out
from tests.report.samples import AWKWARD, CONTROLS, seen_from_outside
from tests.support import ROOT, burst, level, simulate


def charts(result):
    return {chart.name: chart for chart in charts_of(result)}


def marks(panel, kind):
    return [mark for mark in panel.marks if isinstance(mark, kind)]


def texts(chart):
    return [each.text for each in ElementTree.fromstring(to_svg(chart)).findall("{*}text")]


def test_one_pool_gets_no_plot_that_compares_pools(refuted):
    assert {"percentiles", "timeline", "workload"} <= set(charts(refuted))
    assert not {"heatmap-latency", "tradeoff", "load"} & set(charts(refuted))


def test_a_grid_gets_heat_maps_and_the_tradeoff(grid):
    maps = {f"heatmap-{name}" for name in ("latency", "rejection", "loss", "memory")}
    assert maps | {"tradeoff"} <= set(charts(grid))


def test_the_curve_is_the_stored_one_with_its_slo_and_its_loss(refuted):
    chart = charts(refuted)["percentiles"]
    [curve], [limit] = marks(chart.panels[0], Line), marks(chart.panels[0], Rule)
    assert curve.ys == list(refuted.pools[0].curve_ms.values())
    assert limit.value == 800
    assert "10/50/200: refuted, loss 0%" in texts(chart)


def test_each_cell_of_a_heat_map_sits_under_its_own_labels(grid):
    cells = [
        (grid.pools[box.target.row].cell.pool, panel, box)
        for panel in charts(grid)["heatmap-latency"].panels
        for box in marks(panel, Box)
        if box.target
    ]
    assert len({pool for pool, _, _ in cells}) == len(grid.pools)
    for pool, panel, box in cells:
        assert (panel.y.title, panel.x.title) == ("core", "queue")
        assert panel.title == f"max {pool.max}, {pool.policy}"
        assert dict(panel.y.ticks)[int(box.bottom) + 0.5] == str(pool.core)
        queue = "∞" if pool.queue is None else str(pool.queue)
        assert dict(panel.x.ticks)[int(box.left) + 0.5] == queue


def test_pools_that_form_no_grid_are_listed_by_name(swept):
    assert set(lay_out(swept).rows) == {pool.name for pool in swept.pools}


def test_a_very_long_axis_is_squeezed_to_a_picture_of_a_usable_size():
    result = harness.sweep(level(20, 1), core="1..200", queue="0", engine="sim", repeats=1)
    chart = charts(result)["heatmap-latency"]
    assert len([box for box in marks(chart.panels[0], Box) if box.target]) == 200
    assert int(ElementTree.fromstring(to_svg(chart)).get("width")) < 1400


def test_the_labels_in_a_file_neither_overlap_nor_leave_it(grid, ranged):
    for chart in (charts(grid)["heatmap-memory"], charts(ranged)["capacity"]):
        figure = to_figure(chart)
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts]
        assert all(figure.bbox.count_contains(box.corners()) == 4 for box in boxes)
        assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_the_loads_at_which_a_pool_holds_are_shaded(searched):
    panels = charts(searched)["load"].panels
    assert [(b.left, b.right) for panel in panels for b in marks(panel, Box)] == [(0.5, 0.7)] * 3


def test_the_bar_calls_safe_just_the_rates_that_hold(ranged):
    boxes = [box for box in marks(charts(ranged)["capacity"].panels[0], Box) if box.target]
    spans = {
        word: [[box.left, box.right] for box in boxes if box.target.tip.startswith(word)]
        for word in ("safe", "unsafe")
    }
    assert spans["safe"] == [pytest.approx(each) for each in ranged.to_json()["holds"]]
    assert spans["unsafe"][-1][0] > spans["safe"][-1][1]


def test_an_outage_is_shaded_where_the_profile_puts_it():
    result = simulate(level(50, 6, outage={"at": "2s", "for": "1s"}), "8/8/5", repeats=2)
    chart = charts(result)["timeline"]
    assert {"Rejections (tasks/s)", "outage"} <= set(texts(chart))
    assert [(box.left, box.right) for box in marks(chart.panels[0], Box)] == [(2, 3)]


def test_a_timeline_sets_the_judged_percentile_against_its_limit():
    # The tasks' p90 is about 195 ms, and many a single task takes over the limit.
    result = simulate(level(200, 10, slo={"p90": "260ms"}, long_run="1min"), "fixed/60")
    assert (result.verdict, max(filter(None, result.pools[0].series.latency_ms)) > 400) == (
        "backed",
        True,
    )
    panel = charts(result)["timeline"].panels[-1]
    [line], [limit] = marks(panel, Line), marks(panel, Rule)
    assert (panel.title, limit.value) == ("p90 latency", 260)
    assert sum(value > 260 for value in axes.finite(line.ys)) < 0.1 * len(line.ys)


def test_a_stored_result_that_has_only_the_slowest_task_draws_no_limit_on_it():
    stored = harness.read_result(ROOT / "tests" / "results" / "format1" / "overload")
    panel = charts(stored)["timeline"].panels[-1]
    assert (panel.title.startswith("Slowest"), marks(panel, Rule)) == (True, [])


def test_a_url_has_no_thread_or_queue_panel(refuted):
    drawn = texts(charts(seen_from_outside(refuted, "http://127.0.0.1:1/"))["timeline"])
    assert [text for text in drawn if text.startswith(("Arr", "Threads", "Queue"))] == [
        "Arrivals (tasks/s), none of them rejected"
    ]


def test_names_stay_text_in_files_and_figures():
    panel = Panel(axes.named([AWKWARD + CONTROLS]), axes.Axis(0, 1), [])
    chart = Chart("odd", AWKWARD, "", [panel], [Key(AWKWARD, Look())])
    assert texts(chart).count(AWKWARD) == 2
    assert to_png(to_svg(chart)).startswith(b"\x89PNG")
    named = [text for text in to_figure(chart).findobj(Text) if "$" in text.get_text()]
    assert [text.get_parse_math() for text in named] == [False] * 3


def test_the_png_and_the_figure_show_the_same_picture():
    quarter = Box(Look("#ff0000"), left=5, bottom=5)
    panel = Panel(axes.Axis(0, 10), axes.Axis(0, 10), [quarter], height_px=200)
    chart = Chart("quarter", "Words in ink", "", [panel])
    to_figure(chart).savefig(saved := io.BytesIO())
    for png in (to_png(to_svg(chart)), saved.getvalue()):
        pixels = imread(io.BytesIO(png))
        rows, columns = ((pixels[..., 0] > 0.9) & (pixels[..., 1] < 0.1)).nonzero()
        # The panel is 744 by 200, its corner is at (28, 66), and the files are 1.5 times as large.
        edges = (columns.min(), columns.max(), rows.min(), rows.max())
        assert edges == pytest.approx((600, 1158, 99, 249), abs=2)
        assert (pixels[:50, :, 0] < 0.3).sum() > 500  # The title was drawn, so a font was found.


def test_a_models_error_is_a_share_of_the_measured_figure():
    figures = [(110, 100), (50, 100), (900, 100), (0, 0), (1, 0)]
    chart = agreement_chart([Pair("p99", *each, str, "agrees") for each in figures], within=0.15)
    assert [dot.x for dot in marks(chart.panels[0], Dot)] == pytest.approx([0.1, -0.5, 1, 0, 1])
    assert {(box.left, box.right) for box in marks(chart.panels[0], Box)} == {(-0.15, 0.15)}
    assert "p99: model 110, measured 100" in texts(chart)


@given(st.lists(st.just(0.0) | st.floats(1e-6, 1e9), min_size=1))
def test_an_axis_holds_its_values_and_its_ticks_in_order(values):
    for axis in (axes.spanning(values, str), axes.from_zero(max(values), str)):
        assert axis.start <= min(values) <= max(values) < axis.end
        shares = [axis.share(value) for value, _ in axis.ticks]
        assert 2 <= len(shares) <= 9
        assert shares == sorted(set(shares))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "profile",
    [
        burst(5, "1h", drain="1s", slo={"p99": "1s", "memory": "1MiB"}),
        burst(1, "0ms"),
        level(1, 3, slo={"p50": "100ms", "p99.99": "10s"}),
    ],
    ids=["nothing completes", "one instant task", "too few tasks for an interval"],
)
def test_degenerate_results_are_drawn(profile):
    result = harness.sweep(profile, ["single", "cached"], load="1,2", engine="sim", repeats=1)
    drawn = charts(result)
    assert {"load", "heatmap-rejection", "timeline", "workload"} <= set(drawn)
    assert not [name for name, chart in drawn.items() if "nan" in to_svg(chart)]


def test_a_replay_is_pictured_without_its_file(tmp_path):
    trace = tmp_path / "tasks.csv"
    rows = "".join(f"{at / 100},0.01\n" for at in range(400))
    trace.write_text(f"arrival_s,service_s\n{rows}", encoding="utf-8")
    result = simulate({"replay": str(trace)}, "fixed/4", repeats=2)
    trace.unlink()
    rates = marks(charts(result)["workload"].panels[0], Line)[0].ys
    assert sum(rates) / len(rates) == pytest.approx(100, rel=0.05)
