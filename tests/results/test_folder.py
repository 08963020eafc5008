import errno
import json
import os
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.cli.main import main
from harness.errors import InputError, RunError
from harness.results import folder as folder_module
from harness.results.files import read_table, write_file, write_table
from harness.results.reading import read_evidence
from harness.runner.progress import Progress
from tests.support import ROOT, burst, level, write_profile

PROFILE = level(100, 3, slo={"p99.9": "1s"}, long_run="0s")
GRID = {"core": "5,20", "queue": "0,unbounded", "engine": "sim", "repeats": 2}
REQUIRED_COLUMNS = """pool core max queue policy engine offered completed aborted discarded failed
timed_out abandoned unfinished caller_ran rejection_rate loss_rate throughput_per_s latency_p50_ms
latency_p95_ms latency_p99_ms wait_p99_ms peak_threads peak_queue peak_memory_mib lag_p99_ms
verdict"""


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    monkeypatch.setattr("harness.report.publish.publish", lambda evidence, folder: None)


class Counter(Progress):
    runs = 0

    def advance(self):
        self.runs += 1


def tables(folder):
    return [(folder / name).read_bytes() for name in ("runs.csv", "summary.csv")]


def test_a_stored_result_reads_back_whole(tmp_path):
    result = harness.sweep(PROFILE, out=tmp_path, **GRID)
    stored = read_evidence(tmp_path)
    assert stored.verdicts.model_dump_json() == result.verdicts.model_dump_json()
    assert (stored.manifest, stored.summary_rows) == (result.manifest, result.summary_rows)
    for row in (stored.summary_rows[0], stored.run_rows[0]):
        assert set(REQUIRED_COLUMNS.split()) <= set(row)


def test_the_summary_has_means_and_the_highest_peaks():
    result = harness.sweep(PROFILE, **GRID)
    by_pool = result.runs.groupby("pool", sort=False)
    assert result.summary.latency_p99_ms.tolist() == pytest.approx(
        by_pool.latency_p99_ms.mean().tolist()
    )
    assert result.summary.peak_queue.tolist() == by_pool.peak_queue.max().tolist()


def test_the_same_seed_gives_the_same_bytes_whatever_jobs_is(tmp_path):
    for name, options in {"one": {"jobs": 1}, "many": {"jobs": 7}, "other": {"seed": 2}}.items():
        harness.sweep(PROFILE, out=tmp_path / name, **GRID, **options)
    assert tables(tmp_path / "one") == tables(tmp_path / "many") != tables(tmp_path / "other")


def test_the_manifests_command_repeats_the_result(tmp_path):
    profile = write_profile(tmp_path / "my shop.yaml", PROFILE)
    first = harness.sweep(profile, "2/4/8", prestart=True, load=[1, 2], out=tmp_path / "a", **GRID)
    words = [*shlex.split(first.manifest.command)[1:], "--out", str(tmp_path / "b"), "--json"]
    assert CliRunner().invoke(main, words).exit_code == 0
    assert tables(tmp_path / "a") == tables(tmp_path / "b")


def test_a_result_is_never_overwritten(tmp_path):
    harness.sweep(PROFILE, out=tmp_path, **GRID)
    before = tables(tmp_path)
    with pytest.raises(InputError, match="already holds a result"):
        harness.sweep(PROFILE, out=tmp_path, seed=2, **GRID)
    assert tables(tmp_path) == before


def test_resume_plays_only_the_missing_runs_even_after_a_torn_write(tmp_path):
    harness.sweep(PROFILE, out=tmp_path, **GRID)
    whole, journal = tables(tmp_path), tmp_path / "runs.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join(lines[:5]) + lines[5][:100])
    harness.sweep(PROFILE, out=tmp_path, resume=True, progress=(played := Counter()), **GRID)
    assert (played.runs, tables(tmp_path)) == (3, whole)


@pytest.mark.parametrize(
    ("profile", "change", "what"),
    [
        (level(101, 3), {}, "profile"),
        (PROFILE, {"core": "5"}, "grid"),
        (PROFILE, {"seed": 9}, "grid"),
    ],
)
def test_resume_refuses_another_plan(tmp_path, profile, change, what):
    harness.sweep(PROFILE, out=tmp_path, **GRID)
    with pytest.raises(InputError, match=f"made from another {what}"):
        harness.sweep(profile, out=tmp_path, resume=True, **GRID | change)


def test_two_commands_cannot_share_a_folder(tmp_path):
    class Intruder(Counter):
        def advance(self):
            with pytest.raises(InputError, match="another poolproof command"):
                harness.sweep(PROFILE, out=tmp_path, resume=True, **GRID)
            super().advance()

    harness.sweep(PROFILE, out=tmp_path, progress=(tries := Intruder()), **GRID)
    assert tries.runs == len(read_evidence(tmp_path).run_rows) == 8


@pytest.mark.parametrize("option", ["out", "junit"])
def test_an_unusable_path_is_found_before_any_load(tmp_path, option):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write here"):
        harness.sweep(
            PROFILE, progress=(played := Counter()), **GRID, **{option: tmp_path / "file" / "x"}
        )
    assert played.runs == 0


def test_a_full_disk_is_a_clear_error_that_loses_no_finished_run(tmp_path, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    class FillsTheDisk(Counter):
        def end(self):
            patch.setattr(Path, "write_bytes", full)

    with monkeypatch.context() as patch, pytest.raises(RunError, match="No space left.*--resume"):  # noqa: RUF043
        harness.sweep(PROFILE, out=tmp_path, progress=FillsTheDisk(), **GRID)
    harness.sweep(PROFILE, out=tmp_path, resume=True, progress=(played := Counter()), **GRID)
    assert played.runs == 0


def newer(text):
    return json.dumps(json.loads(text) | {"format_version": 99})


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("manifest.json", newer, "Upgrade poolproof"),
        ("manifest.json", lambda text: text[:50], "manifest.json: it is damaged"),
        ("verdicts.json", lambda text: "{}", "verdicts.json: it is damaged"),
        ("summary.csv", lambda text: text[:-40], "summary.csv: it is damaged"),
        ("runs.csv", lambda text: text.partition("\n")[0], "runs.csv: it is damaged"),
        ("runs.csv", lambda text: text.replace("loss_rate", "x"), "loss_rate is missing"),
    ],
)
def test_a_damaged_or_newer_folder_is_a_clear_error(tmp_path, name, damage, message):
    harness.sweep(PROFILE, out=tmp_path, **GRID)
    path = tmp_path / name
    path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_evidence(tmp_path)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1) | st.just("=1+1"))
def test_text_in_a_table_is_no_formula_and_reads_back(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    write_table(path, [{"kind": text, "load": 1}])
    assert path.read_text(encoding="utf-8").partition("\n")[2].lstrip('"')[0] not in "=+-@"
    assert read_table(path) == [{"kind": text.replace("\r", "\n"), "load": 1}]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such links and pipes")
def test_a_link_or_a_pipe_is_written_through_and_not_replaced(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    for name in ("link", "pipe"):
        write_file(tmp_path / name, "text")
    assert (tmp_path / "target").read_bytes() == os.read(reader, 10) == b"text"
    os.close(reader)


def test_default_folders_never_collide(tmp_path):
    made = {folder_module.fresh_folder(tmp_path, "../a b") for _ in range(3)}
    assert {path.parent for path in made} == {tmp_path} and len(made) == 3


def test_several_decisions_get_a_folder_each_and_the_worst_verdict(tmp_path):
    for team, pool in (("a", "fixed/50"), ("b", "1/1/0")):
        (tmp_path / team).mkdir()
        write_profile(tmp_path / team / "shop.yml", burst(100, "1ms", pool=pool))
    decisions = harness.check_all(tmp_path, engine="sim", out=tmp_path / "out")
    assert [result.verdict for result in decisions.results] == ["backed", "refuted"]
    assert decisions.verdict == "refuted"
    assert len({result.folder for result in decisions.results}) == 2


def test_the_stored_example_opens_whole():
    stored = read_evidence(ROOT / "reports" / "example")
    assert len(stored.run_rows) == 5 * len(stored.pools)
