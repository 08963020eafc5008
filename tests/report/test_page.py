"""How the page reads: offline, with no scripts, at any width, in the dark and on paper."""

import io
import shlex
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

import harness
from harness.report.publish import publish
from tests.report.samples import AWKWARD

pytestmark = pytest.mark.browser

# The pairs of texts in a plot that overlap, and the texts that leave its panel.
COLLISIONS = """() => [...document.querySelectorAll(".panel")].flatMap((panel) => {
  const edge = panel.getBoundingClientRect();
  const texts = [...panel.querySelectorAll("text")]
    .map((text) => [text.textContent, text.getBoundingClientRect()]).filter(([, box]) => box.width);
  const apart = (a, b) => a.right <= b.left + 1 || b.right <= a.left + 1
    || a.bottom <= b.top + 3 || b.bottom <= a.top + 3;
  return texts.flatMap(([words, box], at) => [
    ...(box.left < edge.left - 1 || box.right > edge.right + 1 ? [words] : []),
    ...texts.slice(at + 1).filter(([, other]) => !apart(box, other)).map(([more]) => [words, more]),
  ]);
})"""


def overflow(locator):
    return locator.evaluate("(each) => each.scrollWidth - each.clientWidth")


def lightness(locator, colour):
    channels = locator.evaluate(f"(each) => getComputedStyle(each).{colour}.match(/\\d+/g)")
    return sum(map(int, channels[:3])) / 765


def test_the_file_alone_shows_every_plot_offline(visit, swept, tmp_path):
    shutil.copy(swept.report_path, tmp_path)
    page, asked = visit(replace(swept, folder=tmp_path)), []
    page.on("request", lambda request: asked.append(request.url))
    page.reload()
    names = page.locator("figure:visible").evaluate_all("(all) => all.map((f) => f.dataset.chart)")
    assert sorted(names) == sorted(path.stem for path in swept.folder.glob("*.svg"))
    assert [url for url in asked if not url.startswith("data:")] == [page.url]


def test_without_scripts_it_has_its_conclusion_its_rows_and_its_plots(visit, grid):
    page = visit(grid, java_script_enabled=False)
    expect(page.locator(".opening")).to_contain_text("The pool 4/12/50 meets the SLO")
    expect(page.locator(".opening")).to_contain_text("Verdict: ")
    expect(page.locator(".sortable tbody tr:visible")).to_have_count(72)
    expect(page.locator("[data-chart=heatmap-latency] a:visible")).to_have_count(72)


def test_a_wide_window_is_used(visit, grid):
    table = visit(grid, width=1920).locator(".sortable")
    assert table.bounding_box()["width"] > 1700
    assert overflow(table) == 0


@pytest.mark.parametrize("width", [340, 390, 1400])
def test_plots_are_legible_and_the_page_never_scrolls_sideways(
    visit, grid, ranged, awkward, service, width
):
    for result in (grid, ranged, awkward, service):
        page = visit(result, width=width)
        assert overflow(page.locator("html")) == 0
        sizes = "(all) => all.map((t) => t.getScreenCTM()).map((m) => Math.hypot(m.a, m.b))"
        assert set(page.locator(".plot text").evaluate_all(sizes)) == {1}
        expect(page.locator(".plot text").first).to_have_css("font-size", "12px")
        assert page.evaluate(COLLISIONS) == []


def test_a_phone_is_told_of_hidden_columns_and_yaml_keeps_its_lines(visit, grid):
    page = visit(grid, width=390)
    expect(page.locator(".more:has(+ .sortable)")).to_be_visible()
    expect(page.locator(".yaml pre")).to_have_css("white-space", "pre")
    page.set_viewport_size({"width": 1600, "height": 900})
    expect(page.locator(".more:has(+ .sortable)")).to_be_hidden()


def test_a_phone_shows_one_heat_map_at_a_time(visit, grid):
    page = visit(grid, width=390)
    page.get_by_role("button", name="memory", exact=True).last.click()
    shown = page.locator("[data-chart^=heatmap]:visible")
    expect(shown).to_have_attribute("data-chart", "heatmap-memory")


def test_dark_mode_is_dark_but_prints_on_white(visit, swept):
    page = visit(swept, color_scheme="dark")
    body, tick = page.locator("body"), page.locator("[data-chart=timeline] text").first
    assert lightness(body, "backgroundColor") < 0.2 < 0.6 < lightness(tick, "fill")
    page.emulate_media(media="print")
    assert lightness(tick, "fill") < 0.5 < 0.99 < lightness(body, "backgroundColor")


def test_the_focus_stays_in_sight_going_backwards(visit, grid):
    page = visit(grid)
    page.locator(".sortable tbody a").nth(45).focus()
    on_top = """() => {
      const box = document.activeElement.getClientRects()[0];
      return document.elementFromPoint(box.x + 3, box.y + 3) === document.activeElement;
    }"""
    for _ in range(50):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(on_top)


def test_on_paper_every_page_of_the_table_has_its_headings(visit, grid):
    page = visit(grid, width=680)  # A4 inside its margins.
    page.emulate_media(media="print")
    assert overflow(page.locator("html")) == 0
    sheets = [each.extract_text() for each in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages]
    with_rows = [text for text in sheets if text.count("≈") > 3]
    assert len(with_rows) > 1
    assert all("pool verdict p95 loss" in " ".join(text.split()) for text in with_rows)
    assert sum(text.count("≈") for text in sheets) > len(grid.pools)


def test_a_capacity_report_opens_with_its_bar(visit, ranged):
    bar = visit(ranged, width=390).locator("[data-chart=capacity] .plot").bounding_box()
    assert bar["y"] + bar["height"] < 844


def test_the_page_alone_is_enough_to_repeat_it(visit, grid, tmp_path):
    page = visit(grid, permissions=["clipboard-read", "clipboard-write"])
    page.locator(".listing.sh").get_by_role("button", name="Copy").click()
    expect(page.locator(".listing.sh button")).to_have_text("Copied")
    command = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save").click()
    assert command[:3] == ["poolproof", "sweep", saved.value.suggested_filename]
    saved.value.save_as(path := tmp_path / command[2])
    again = harness.sweep(path, ["4/12/50"], engine="sim", repeats=2)
    assert again.manifest.workload_digest == grid.manifest.workload_digest
    assert again.manifest.slo == grid.manifest.slo


def test_names_stay_text(visit, awkward, tmp_path):
    pools = tuple(
        awkward.verdicts.pools[0].model_copy(update={"name": AWKWARD + end}) for end in "'\""
    )
    verdicts = awkward.verdicts.model_copy(update={"pools": pools})
    twice = replace(awkward, verdicts=verdicts, summary_rows=awkward.summary_rows * 2)
    publish(twice, tmp_path)
    page = visit(replace(twice, folder=tmp_path), "#row=0&with=1")
    expect(page.locator("#rows h2").first).to_have_text(f"{AWKWARD}' against {AWKWARD}\"")
    expect(page.locator("#rows td").filter(has_text=AWKWARD)).to_have_count(2)
    page.locator("[data-chart=heatmap-latency] a[data-row='1']").hover()
    expect(page.locator("#tip")).to_contain_text(AWKWARD)
    assert page.evaluate("[window.ran ?? 0, document.scripts.length]") == [0, 1]
