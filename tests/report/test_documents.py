import re
import subprocess
import sys
from dataclasses import replace
from html import unescape

import pytest
from markdown_it import MarkdownIt

import harness
from harness.errors import InputError
from harness.report import conclusion, facts
from harness.report.content import describe
from harness.report.markdown import to_markdown
from harness.report.publish import file_names, publish
from harness.report.repetition import repetition
from harness.results.reading import read_evidence
from harness.spec.profile_file import load_profile
from harness.wording import workload
from harness.workload.demand import mean_rate
from tests.report.samples import AWKWARD, CODE, all_failed, seen_from_outside
from tests.support import level

SECTIONS = [
    *("Recommendation", "Results", "Where the time goes", "The long run", "Plots", "The workload"),
    *("What this does not prove", "Repeat it"),
]


def read(result, name):
    return (result.folder / name).read_text(encoding="utf-8")


def words(evidence):
    return to_markdown(describe(evidence, [], brief=True))


def test_both_reports_have_the_same_sections_in_order(swept):
    assert re.findall(r"^## (.*)", read(swept, "report.md"), re.MULTILINE) == SECTIONS
    assert re.findall(r"<h2>(.*)</h2>", read(swept, "report.html")) == SECTIONS


def test_a_report_opens_with_the_claim_the_verdict_and_the_reason(refuted):
    _, claim, verdict, reason, *_ = words(refuted).split("\n\n")
    assert claim.startswith("**Claim:** The pool 10/50/200 meets the SLO (p99 ≤ 800 ms, loss ≤")
    assert verdict == "**✗ Verdict: refuted** (simulated, 5 repeats of 15 s)."
    assert reason == f"**Reason:** {facts.account(refuted, 0).reasons[0]}"


def test_each_image_of_the_markdown_is_there_as_png_and_svg(swept):
    names = re.findall(r"!\[.*\]\((.*)\.png\)", read(swept, "report.md"))
    assert {"heatmap-latency", "tradeoff", "percentiles", "timeline", "workload"} <= set(names)
    for name in names:
        assert (swept.folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert "<svg" in read(swept, f"{name}.svg")


def test_a_stored_result_draws_again_byte_for_byte(awkward, tmp_path):
    publish(read_evidence(awkward.folder), tmp_path)
    files = list(tmp_path.iterdir())
    assert {"report.html", "timeline.png"} < {path.name for path in files}
    for path in files:
        assert path.read_bytes() == (awkward.folder / path.name).read_bytes(), path.name


def test_names_stay_text_in_markdown(awkward):
    rendered = MarkdownIt("commonmark").enable("table").render(read(awkward, "report.md"))
    assert "<script" not in rendered
    assert f"<td>{AWKWARD}</td>" in unescape(rendered)


@pytest.mark.parametrize("name", ["report.md", "report.html"])
def test_a_report_has_no_path_of_this_machine_and_no_control_character(awkward, name):
    assert str(awkward.folder.parent) in awkward.manifest.command
    assert awkward.folder.parent.name not in read(awkward, name)
    assert not re.search("[\x1b\x07\u202e]", read(awkward, name))


def test_failed_runs_still_get_a_report_with_their_reason(refuted, tmp_path):
    publish(all_failed(refuted, "/opt/me/jdk/java crashed", ("2/2/0", "4/4/0")), tmp_path)
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "Verdict: failed" in text
    assert "failed: java crashed" in text


def test_a_search_recommends_its_answer_with_its_snippets(searched):
    recommendation = words(searched).split("## ")[1]
    assert "**It holds at light loads.**" in recommendation
    assert f"```java\n{CODE}\n```" in recommendation


def test_a_pool_that_fails_at_one_load_is_not_recommended():
    # 100 ms tasks at 100/s and 300/s keep 10 and 30 threads busy.
    profile = level(100, 10, "100ms", pattern="even", slo={"p90": "200ms"})
    result = harness.sweep(profile, ["20/20/0", "40/40/0"], load="1,3", engine="sim")
    assert "only 40/40/0 is backed at every load" in conclusion.recommendation(result)
    opening = conclusion.opening(result)
    assert (opening.verdict, opening.reason[:22]) == ("refuted", "For 20/20/0 at 3× load")


def test_the_recommendation_says_what_it_costs_and_by_which_measure_it_is_best():
    # Tasks of 95 ms come every 10 ms, so 8 threads take 8 in 10 and 10 threads take all.
    profile = level(100, 10, "95ms", pattern="even", slo={"p90": "200ms", "loss": "30%"})
    text = words(harness.sweep(profile, ["8/8/0", "10/10/0"], engine="sim"))
    assert "8/8/0 has the lowest limit on threads" in text
    assert "it loses 20% of the tasks (the SLO allows 30%)" in text
    assert "| 8/8/0 | lowest limits, lowest p90, fewest threads used |" in text
    assert "| 10/10/0 | least loss |" in text


def test_the_markdown_of_a_large_sweep_stays_short(grid):
    assert len(grid.pools) == 72
    assert len(re.findall(r"^\| \d+/.* \| [✓?✗] ", words(grid), re.MULTILINE)) == 10
    assert len(words(grid)) < 5500


def test_terms_are_explained_once_and_only_if_they_are_used(swept):
    terms = re.findall("<dfn>(.*?)</dfn>", read(swept, "report.html"))
    assert len(terms) == len(set(terms))
    assert {"1/1/unbounded", "p99", "caller_ran", "refuted"} <= set(terms)
    assert ":caller-runs" not in terms


def test_a_report_writes_only_the_files_that_it_lists(grid, searched, tmp_path):
    for result in (grid, searched):
        publish(result, tmp_path)
    assert {"heatmap-loss.png", "load.svg"} < {path.name for path in tmp_path.iterdir()}
    assert {path.name for path in tmp_path.iterdir()} <= set(file_names())


def test_the_command_keeps_the_paths_of_urls_and_names_the_profile_as_it_is_saved(refuted):
    options = "--ready /actuator/health --url 'http://127.0.0.1:{port}/a/b' --spring "
    command = f"poolproof check perf/sale.yaml {options}/home/me/app.yml"
    manifest = refuted.manifest.model_copy(update={"command": command})
    line, profile, needs, _ = repetition(manifest, with_profile=True)
    assert line.code == f"poolproof check sale.yaml {options}app.yml"
    assert (profile.file_name, needs.text) == ("sale.yaml", "It also needs app.yml.")


def test_a_report_on_a_url_says_what_it_cannot_see(refuted):
    text = words(seen_from_outside(refuted, "http://127.0.0.1:1/a/b"))
    assert "The service at http://127.0.0.1:1/a/b meets" in text
    assert "cannot be seen from outside" in text
    assert "Each task waits" not in text


def test_a_damaged_profile_in_the_manifest_is_bad_input(refuted):
    manifest = refuted.manifest.model_copy(update={"profile": {"arrivals": 3}})
    with pytest.raises(InputError, match=r"manifest\.json: its profile is damaged"):
        words(replace(refuted, manifest=manifest))


def test_the_workload_is_told_in_words():
    profile = load_profile(
        {
            "arrivals": [{"rate": "10/s", "to": "30/s", "for": "10s"}, {"burst": 100}],
            "steps": [{"uses": "db", "steps": [{"wait": {"exponential": "5ms"}}]}, {"cpu": "1ms"}],
            "resources": {"db": 4},
            "outage": {"at": "2s", "for": "1s"},
        }
    )
    assert workload.describe(profile, external=False) == [
        "Tasks arrive randomly at 10/s ramping to 30/s for 10 s; then in a burst of 100.",
        "Each task holds one unit of “db” while it waits for a mean of 5 ms (exponential); "
        "then uses the CPU for 1 ms.",
        "“db” has 4 units.",
        "At 2 s an outage begins: no wait ends for 1 s.",
    ]
    assert mean_rate(profile) == (20 * 10 + 100) / 10


def test_writing_a_report_loads_neither_matplotlib_nor_pandas(swept):
    code = (
        "import sys, harness.report.terminal, harness.report.junit, harness.api.reporting\n"
        "harness.api.reporting.redraw(sys.argv[1])\n"
        "print(sorted({'matplotlib', 'pandas'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", code, swept.folder]
    assert subprocess.check_output(command, text=True).strip() == "[]"
