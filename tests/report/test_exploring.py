"""Questioning the page: filters, sorting, rows, comparisons and the pointer."""

import pytest
from playwright.sync_api import expect

from harness.report import facts
from tests.report.samples import row_of

pytestmark = pytest.mark.browser


def names(page):
    return page.locator(".sortable tbody tr:not([hidden]) a").all_inner_texts()


def link(page, name):
    return page.locator(".sortable").get_by_role("link", name=name, exact=True)


def test_the_pool_under_test_is_first_and_marked_in_the_plots(visit, grid):
    page = visit(grid)
    expect(page.locator(".sortable tbody td").first).to_contain_text("4/12/50 under test")
    for chart in ("heatmap-latency", "tradeoff", "percentiles", "timeline"):
        key = page.locator(f"[data-chart={chart}] .keys li", has_text="under test")
        expect(key).to_contain_text("4/12/50")


def test_a_column_sorts_by_value_and_not_by_its_text(visit, swept):
    page = visit(swept)
    p99 = {row["pool"]: row["latency_p99_ms"] for row in swept.summary_rows}
    for descending in (False, True):
        page.get_by_role("button", name="p99").click()
        assert [p99[name] for name in names(page)] == sorted(p99.values(), reverse=descending)


FILTERS = {
    "2/12/0": lambda row: row["pool"] == "2/12/0",  # And not 12/12/0.
    "2/12/0, 4/30/50": lambda row: row["pool"] in ("2/12/0", "4/30/50"),
    "2/12": lambda row: (row["core"], row["max"]) == (2, 12),
    "*/30/0:abort": lambda row: (row["max"], row["queue"], row["policy"]) == (30, 0, "abort"),
    "0%": lambda row: row["loss_rate"] == 0,
    "loss > 1 %": lambda row: row["loss_rate"] > 0.01,
    "P95<=0.5s core>=10": lambda row: row["latency_p95_ms"] <= 500 and row["core"] >= 10,
    "queue=unbounded": lambda row: row["queue"] == "unbounded",
    "queue<1,000 policy!=abort": lambda row: row["queue"] in (0, 50) and row["policy"] != "abort",
    "refuted caller": lambda row: (row["verdict"], row["policy"]) == ("refuted", "caller-runs"),
}


def test_filters_name_exact_pools_and_limit_columns(visit, grid):
    page = visit(grid)
    for text, passes in FILTERS.items():
        page.get_by_label("Filter").fill(text)
        wanted = {row["pool"] for row in grid.summary_rows if passes(row)}
        assert 0 < len(wanted) < 72, text
        assert set(names(page)) == wanted, text
        expect(page.locator("output")).to_contain_text(f"{len(wanted)} of 72 rows")


def test_a_sweep_of_services_is_filtered_by_its_resources_and_replicas(visit, services):
    page = visit(services)
    page.get_by_label("Filter").fill("db=2")  # And not 20.
    assert sorted(names(page)) == ["db=2, 1 replica", "db=2, 2 replicas"]
    page.get_by_label("Filter").fill("db>2 replicas=2")
    assert sorted(names(page)) == ["db=20, 2 replicas", "db=4, 2 replicas"]


def test_a_filter_that_cannot_be_read_says_why(visit, grid):
    page = visit(grid)
    problems = {"p42<1s": "no column “p42”", "p95<5%": "p95<20ms", "constructor<1": "no column"}
    for text, problem in problems.items():
        page.get_by_label("Filter").fill(text)
        expect(page.locator("output")).to_contain_text(problem)
        assert len(names(page)) == 72


def test_back_and_a_link_both_restore_the_controls_and_the_rows(visit, grid):
    page = visit(grid)
    page.get_by_label("Filter").press_sequentially("core<=4")
    page.get_by_label("Verdict", exact=True).select_option("refuted")
    page.get_by_role("button", name="p95").click()
    chosen, view = names(page), "#" + page.url.partition("#")[2]
    page.goto("about:blank")
    page.go_back()
    for each in (page, visit(grid, view)):
        expect(each.get_by_label("Filter")).to_have_value("core<=4")
        expect(each.get_by_label("Verdict", exact=True)).to_have_value("refuted")
        assert names(each) == chosen
    for _ in ("sort", "verdict", "filter"):
        page.go_back()
    expect(page.locator("output")).to_have_text("72 of 72 rows")
    expect(page.get_by_label("Filter")).to_have_value("")
    assert names(page)[0] == "4/12/50"


def test_a_link_with_nonsense_in_it_shows_everything(visit, grid):
    page = visit(grid, '#row=999&with="]&sort=nothing&verdict=maybe')
    assert len(names(page)) == 72
    expect(page.locator("#rows")).to_be_hidden()


@pytest.mark.parametrize("width", [390, 1400])
def test_any_row_opens_with_its_reason_and_closes_back_to_its_place(visit, grid, width):
    page, opened = visit(grid, width=width), "#rows"
    for index in (0, 30, 71):
        name, account = grid.pools[index].name, facts.account(grid, index)
        link(page, name).click()
        expect(page.locator(f"{opened} .name")).to_have_text(name)
        for text in (*account.reasons, *account.advice):
            expect(page.locator(opened)).to_contain_text(text)
        expect(page.locator(f"{opened} [data-chart=timeline]")).to_contain_text(name)
        page.keyboard.press("Escape")
        expect(page.locator(opened)).to_be_hidden()
        expect(link(page, name)).to_be_focused()


def test_a_cell_and_a_point_tell_their_pool_and_open_its_row(visit, grid):
    page, index = visit(grid), row_of(grid, "4/12/50")
    p95 = facts.latency(95).text(grid.summary_rows[index])
    for chart in ("heatmap-memory", "tradeoff"):
        mark = page.locator(f"[data-chart={chart}] a[data-row='{index}']").first
        mark.hover()
        expect(page.locator("#tip")).to_contain_text("4/12/50")
        expect(page.locator("#tip")).to_contain_text(f"p95{p95}")
        mark.click()
        expect(page.locator("#rows .name")).to_have_text("4/12/50")
        expect(page.locator("tr.picked a")).to_have_text("4/12/50")
        expect(page.locator("body")).to_have_attribute("data-open", "1")
        expect(mark).to_be_in_viewport()
        page.get_by_role("button", name="Close").click()
        expect(page.locator("body")).to_have_attribute("data-open", "0")


def test_two_rows_are_set_side_by_side_on_one_scale(visit, swept):
    page, pair = visit(swept), ["100/100/0", "1/1/unbounded"]
    for name in pair:
        page.get_by_label(f"Compare {name}").check()
    expect(page.locator("#rows .name")).to_have_text(pair)
    expect(page.locator("#rows tr", has_text="threads").first).to_have_text("threads1001")
    # 100 threads stand 100 times as high as one.
    lines = page.locator("#rows .panel", has_text="Threads").first.locator("polyline")
    heights = lines.evaluate_all(
        """(lines) => lines.map((line) => Math.max(...[...line.points].map((point) =>
          line.closest(".plot").getBoundingClientRect().bottom
          - point.matrixTransform(line.getScreenCTM()).y)))"""
    )
    assert heights[0] == pytest.approx(100 * heights[1], rel=0.05)
    page.get_by_label("Compare with").select_option("")
    expect(page.locator("#rows .name")).to_have_text(pair[:1])
    expect(page.get_by_label(f"Compare {pair[1]}")).not_to_be_checked()


def test_a_timeline_is_read_off_under_the_pointer(visit, swept):
    page = visit(swept, f"#row={row_of(swept, '100/100/0')}")
    page.locator("#rows [data-chart=timeline] .plot").first.hover()
    expect(page.locator("#tip")).to_contain_text("At 7.")  # Half way through 15 s.
    expect(page.locator("#tip")).to_contain_text("100/100/0100 threads")
