"""Folders that release 0.1.0 wrote open whole."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import harness
from harness.report.junit import junit_xml

FOLDERS = sorted((Path(__file__).parent / "format1").iterdir())
each_folder = pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)


def stored(folder):
    return json.loads((folder / "verdicts.json").read_text("utf-8"))


@each_folder
def test_every_verdict_figure_and_sentence_is_kept(folder):
    result, old = harness.read_result(folder), stored(folder)
    for pool, was in zip(result.pools, old["pools"], strict=True):
        assert (pool.name, pool.verdict) == (was["name"], was["judgement"]["verdict"])
        assert list(pool.explanation) == list(dict.fromkeys(was["explanation"]))
        assert (list(pool.advice), list(pool.warnings)) == (was["advice"], was["warnings"])
        assert vars(pool.cell.pool) == was["cell"]["pool"]
        assert [each.status for each in pool.judgement.checks] == [
            each["status"] for each in was["judgement"]["checks"]
        ]
        assert (pool.series and pool.series.queued) == (was["series"] and was["series"]["queued"])
    with (folder / "summary.csv").open(encoding="utf-8", newline="") as file:
        expected = [float(row["offered"]) for row in csv.DictReader(file)]
    assert result.summary.offered.tolist() == expected
    if old["answer"]:
        assert result.explanation.startswith(old["answer"]["headline"])
        assert old["answer"]["data"].items() <= result.to_json().items()


@each_folder
def test_its_report_is_drawn_again_and_its_files_stay_as_they_are(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    result = harness.redraw(copy)
    assert result.pools[0].name in (copy / "report.html").read_text("utf-8")
    assert "<testcase" in junit_xml([result])
    assert all(path.read_bytes() == (copy / path.name).read_bytes() for path in folder.iterdir())


def test_what_is_now_ambiguous_keeps_the_meaning_that_was_played(tmp_path):
    copy = shutil.copytree(FOLDERS[0].with_name("overload"), tmp_path / "copy")
    manifest = json.loads((copy / "manifest.json").read_text("utf-8"))
    manifest["profile"] |= {
        "arrivals": [{"rate": "10.000/s", "for": "5s"}],
        "steps": [{"cpu": "500m"}],
        "grid": {"queue": "1,000"},
    }
    (copy / "manifest.json").write_text(json.dumps(manifest), "utf-8")
    profile = harness.read_result(copy).profile
    assert profile.arrivals[0].rate == 10
    assert (profile.steps[0].cpu.fixed, profile.grid.queue) == (500 * 60, (1, 0))


def test_the_pool_under_test_of_a_sweep_is_known():
    result = harness.read_result(FOLDERS[0].with_name("mix"))
    assert [result.pools[at].name for at in result.verdicts.under_test] == ["10/50/200"]


def test_it_is_not_resumed_with_runs_of_other_tasks(tmp_path):
    copy = shutil.copytree(FOLDERS[0].with_name("overload"), tmp_path / "copy")
    with pytest.raises(harness.InputError, match="earlier release"):
        harness.check("overload", engine="sim", repeats=2, out=copy, resume=True)
