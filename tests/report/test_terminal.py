import io
import re
import sys

import pytest

from harness.report.terminal import MOST_ROWS, print_result, print_results
from harness.spec.units import format_duration
from tests.report.samples import AWKWARD, CODE, all_failed, seen_from_outside


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.fixture
def printed(monkeypatch):
    def run(result, columns=None, encoding="utf-8", colour=False):
        for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setenv("COLUMNS", str(columns or 50))
        if not colour:
            monkeypatch.setenv("NO_COLOR", "1")
        stream = (Terminal if columns else io.TextIOWrapper)(io.BytesIO(), encoding=encoding)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            (print_results if isinstance(result, list) else print_result)(result)
        stream.seek(0)
        return stream.read()

    return run


def unstyled(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def test_a_check_shows_the_verdict_each_clause_and_the_explanation(printed, refuted):
    text, [pool] = printed(refuted), refuted.pools
    assert text.startswith("10/50/200 is refuted on steady (simulated, 5 repeats of 15 s)")
    assert re.search(r"p99 ≤ 800 ms +missed +.* \(95% interval .* to .*\)\nloss ≤ 0.1% +met", text)
    assert " ".join(pool.explanation) in text  # A pipe gets whole sentences.
    assert "memory estimated at" in text
    assert "\x1b" not in text


def test_a_sweep_puts_latency_beside_loss_and_marks_lower_bounds(printed, swept):
    text = printed(swept)
    assert re.search(r"pool +verdict +p99 +loss", text)
    assert re.search(r"\n1/1/unbounded +refuted +≥ ", text)
    assert re.search(r"\n10/50/200 +refuted +\d", text)
    assert "30/30/200 has the lowest limit on threads" in text
    assert f"Report: {swept.report_path}" in text


def test_a_long_table_is_capped_says_so_and_keeps_the_featured_pools(printed, grid):
    text = printed(grid)
    rows = re.findall(r"^(\d+/\S+) +(?:backed|refuted|inconclusive) ", text, re.MULTILINE)
    assert len(rows) == MOST_ROWS
    assert f"Showing {MOST_ROWS} of {6 * 2 * 3 * 2} rows" in text
    assert {grid.pools[index].name for index in grid.verdicts.featured} <= set(rows)


@pytest.mark.parametrize("columns", [30, 40, 60, 80])
def test_a_narrow_terminal_cuts_off_no_figure(printed, swept, columns):
    text = unstyled(printed(swept, columns))
    assert max(len(line) for line in text.splitlines() if "Report:" not in line) <= columns
    for row in swept.summary_rows:
        assert row["pool"] in text
        assert format_duration(row["latency_p99_ms"] / 1000) in text


def test_snippets_are_never_wrapped(printed, searched):
    text = unstyled(printed(searched, 40))
    assert text.startswith("It holds at light loads.")
    assert f"\n{CODE}\n" in text
    assert re.search(r"load +outcome\n0.5 +holds", text)


def test_no_color_is_honoured(printed, refuted):
    coloured = re.compile(r"\x1b\[[0-9;]*3[0-7]m")
    assert coloured.search(printed(refuted, 80, colour=True))
    assert not coloured.search(printed(refuted, 80))


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_an_output_that_is_not_utf_8_gets_what_it_can_show(printed, awkward, encoding):
    text = printed(awkward, encoding=encoding)
    assert "p95 <= 200 ms" in text
    assert r"\uc8fc" in text


def test_a_mix_has_a_row_for_each_kind_whose_name_is_not_markup(printed, awkward):
    text = printed(awkward)
    assert f"\n{AWKWARD} " in text
    assert re.search(r"\nslow +\d+ +40(\.\d)? ms", text)


def test_a_failed_run_gives_its_reason_without_control_characters(printed, refuted):
    for pools in (("2/2/0",), ("2/2/0", "4/4/0")):
        text = printed(all_failed(refuted, "the JVM \x1b[2Jcrashed", pools))
        assert r"the JVM \x1b[2Jcrashed" in text
        assert "\x1b" not in text


def test_a_url_has_request_counts_and_no_threads(printed, refuted):
    text = printed(seen_from_outside(refuted, "http://127.0.0.1:1/a"))
    assert "Of 120 HTTP requests in a run: 100 ok, 20 rejected." in text
    assert "peak" not in text


def test_several_decisions_end_with_the_worst_verdict(printed, awkward, refuted):
    assert printed([awkward, refuted]).endswith("Worst verdict: refuted (1 backed, 1 refuted)\n")
    assert printed([refuted]) == printed(refuted)
