"""The pages and plots of a whole service, its fixes and its long run."""

from dataclasses import replace

import pytest

import harness
from harness.report import tables
from harness.report.charts.model import Box, Dot, Line, Note, Rule
from harness.report.charts.svg import to_svg
from harness.report.content import describe
from harness.report.html import to_html
from harness.report.markdown import to_markdown
from harness.report.plots.gallery import charts_of
from tests.report.samples import SERVICE
from tests.support import ROOT, level, simulate


def chart(result, name):
    return next(each for each in charts_of(result) if each.name == name)


def marks(panel, kind):
    return [mark for mark in panel.marks if isinstance(mark, kind)]


def test_the_bottleneck_is_marked_and_the_full_pool_is_only_a_symptom(service):
    [panel] = chart(service, "service").panels
    notes = marks(panel, Note)
    names = {note.y: note.text for note in notes if note.bold and note.anchor == "start"}
    roles = {names[note.y]: note.text for note in notes if note.anchor == "end" and note.text}
    assert [name.split(":")[0] for name in names.values()] == ["web", "async", "mail", "db"]
    assert roles == {"web: 20/20/500": "symptom", "db: 2 units": "bottleneck"}
    # From web: to async and db, which it waits for, and to mail, which it does not.
    assert [bool(line.look.dash) for line in marks(panel, Line)] == [False, True, False]
    assert len(marks(panel, Dot)) == 3


def test_the_first_reason_goes_on_from_the_symptom_to_the_bottleneck(service):
    reason = to_markdown(describe(service, [], brief=True)).split("\n\n")[3]
    assert "The bottleneck is `db`" in reason


def test_the_parts_are_listed_with_how_busy_they_were(service):
    parts, spells = tables.part_sheets(service, 0)
    busy = {row[0].text: float(row[2].text.rstrip("%")) for row in parts.rows}
    # Two connections pass 80 requests a second, each of which gives async 2 x 20 ms of work.
    assert busy["db (bottleneck)"] > 95
    assert busy["async"] == pytest.approx(100 * 80 * 0.04 / 20, rel=0.1)
    assert [row[0].text for row in spells.rows] == ["queue of web", "waiting for db", "own work"]
    assert float(spells.rows[-1][1].text.removesuffix(" ms")) == pytest.approx(25 + 20, abs=1)


def test_a_lone_pool_is_not_drawn_as_a_service(refuted):
    assert tables.part_sheets(refuted, 0) == []
    assert "service" not in [each.name for each in charts_of(refuted)]


def test_a_slow_tasks_spells_add_up_to_its_latency(service):
    bars = marks(chart(service, "time-spent").panels[0], Box)
    assert [bar.left for bar in bars] == [0, *(bar.right for bar in bars[:-1])]
    assert bars[-1].right == pytest.approx(service.summary_rows[0]["latency_p99_ms"], rel=0.05)


def test_each_tested_fix_stands_beside_the_setup_as_it_is(service):
    [panel] = chart(service, "fixes").panels
    as_it_is, *fixed = (bar.right for bar in marks(panel, Box))
    assert as_it_is > marks(panel, Rule)[0].value == 500 > max(fixed)
    assert any("units of db" in note.text for note in marks(panel, Note))


def test_fixes_for_a_real_run_say_that_they_were_simulated(service):
    real = (service.verdicts.pools[0].model_copy(update={"engine": "jvm"}),)
    result = replace(service, verdicts=service.verdicts.model_copy(update={"pools": real}))
    assert chart(result, "fixes").source.endswith("the changes were simulated")


def test_a_pool_that_falls_behind_only_in_the_long_run_shows_when():
    # Of 102 tasks a second it serves 100, so a task waits 20 ms longer for each second played.
    profile = level(102, 10, "100ms", pattern="even", slo={"p99": "2s"}, long_run="10min")
    result = simulate(profile, "10/10/unbounded")
    latency = chart(result, "long-run").panels[-1]
    [line] = marks(latency, Line)
    assert max(filter(None, line.ys)) == pytest.approx(20 * 610, rel=0.05)
    [since] = [rule.value for rule in marks(latency, Rule) if rule.axis == "x"]
    assert since == pytest.approx(95, abs=12)
    assert "A pool is backed only if it lasts" in to_html(describe(result, []))


def test_resources_and_replicas_are_the_axes_of_a_heat_map(services):
    [panel] = chart(services, "heatmap-latency").panels
    assert (panel.y.title, [label for _, label in panel.y.ticks]) == ("db", ["2", "4", "20"])
    assert (panel.x.title, [label for _, label in panel.x.ticks]) == ("replicas", ["1", "2"])


def test_what_was_left_unjudged_stands_in_the_verdicts_own_line():
    result = simulate(level(50, 5, slo={"p90": "1s"}, long_run="0s"), "fixed/20")
    assert "only the profile itself was judged" in describe(result, []).opening.grounds


STEPS = [{"wait": "5ms"}]
ODD = {
    "users and a periodic job": {
        "mix": [
            {"name": "people", "arrivals": [{"users": 5, "for": "3s"}], "steps": STEPS},
            {"name": "job", "arrivals": [{"periodic": "1s", "for": "3s"}], "steps": STEPS},
        ],
        "slo": {"max": "1s", "throughput": "1/s"},
    },
    "only a kind has a limit": {
        "arrivals": [{"rate": "50/s", "for": "3s"}],
        "mix": [
            {"name": "a", "share": "50%", "steps": STEPS, "slo": {"p90": "1ms"}},
            {"name": "b", "share": "50%", "steps": [{"spawn": {"steps": [{"cpu": "1ms"}]}}]},
        ],
    },
    "many resources": SERVICE
    | {
        "resources": {"db": 2} | {f"r{at}": 1 for at in range(30)},
        "steps": [*SERVICE["steps"], *({"wait": "0ms", "uses": f"r{at}"} for at in range(30))],
    },
}


@pytest.mark.parametrize("name", ODD)
def test_every_kind_of_profile_gets_its_report(name):
    profile = ODD[name] | {"long_run": "20s"}
    result = harness.sweep(profile, ["2/2/5", "cached"], engine="sim", repeats=2)
    charts = charts_of(result)
    assert {"workload", "timeline"} < {each.name for each in charts}
    assert not [each.name for each in charts if "nan" in to_svg(each)]
    assert "nan" not in to_markdown(describe(result, charts, brief=True)).split()
    assert result.pools[0].name in to_html(describe(result, charts))


@pytest.mark.parametrize(
    "folder", sorted((ROOT / "tests/results/format1").iterdir()), ids=lambda p: p.name
)
def test_a_result_of_the_first_format_has_a_page_for_each_row(folder):
    stored = harness.read_result(folder)
    pages = list(describe(stored, charts_of(stored)).rows)
    assert {page.row for page in pages} == set(range(len(stored.pools)))
    assert all(page.blocks[0].text for page in pages)
