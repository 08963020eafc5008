"""Real sweeps, stopped or damaged from outside."""

import contextlib
import json
import os
import signal
import subprocess

import psutil
import pytest

from harness.results.files import read_table
from tests.support import COMMAND, level, run_command, wait_until, write_profile

# The first pool ends at once. The second needs three seconds for each of its runs.
PROFILE = level(100, 0.1, "300ms", pattern="even")
WORDS = [
    "sweep",
    "p.yaml",
    "--pool",
    "fixed/10",
    "--pool",
    "single",
    "--repeats",
    "1",
    "--jobs",
    "1",
    "--out",
    "r",
]


def alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def halfway(tmp_path):
    """A sweep whose first run has ended, and the process of its second."""
    write_profile(tmp_path / "p.yaml", PROFILE)
    with psutil.Popen(
        [*COMMAND, *WORDS],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as sweep:
        try:
            wait_until(
                lambda: (tmp_path / "r" / "runs.csv").exists() and sweep.children(),
                "the second run plays",
            )
            [run] = sweep.children()
            yield sweep, run
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                sweep.kill()


def journal_pools(tmp_path):
    lines = (tmp_path / "r" / "runs.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["run"]["cell"]["setup"]["pools"][0][1]["preset"] for line in lines]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_ends_every_child_and_keeps_what_has_finished(tmp_path, halfway):
    sweep, run = halfway
    sweep.send_signal(signal.SIGINT)
    assert "--resume" in sweep.stderr.read()
    assert (sweep.wait(), alive(run)) == (130, False)
    assert [row["pool"] for row in read_table(tmp_path / "r" / "runs.csv")] == ["fixed/10"]


def test_after_kill_9_no_process_is_left_and_resume_plays_the_rest(tmp_path, halfway):
    sweep, run = halfway
    sweep.kill()
    wait_until(lambda: not alive(run), "the run follows its parent")
    assert run_command(*WORDS, "--resume", cwd=tmp_path).returncode == 0
    assert journal_pools(tmp_path) == ["fixed/10", "single"]


def test_a_killed_run_fails_with_its_reason_and_the_others_are_kept(tmp_path, halfway):
    sweep, run = halfway
    run.kill()
    assert "Traceback" not in sweep.stderr.read()
    kept, killed = read_table(tmp_path / "r" / "runs.csv")
    assert (sweep.wait(), kept["completed"], killed["verdict"]) == (4, 10, "failed")
    assert "the run's process" in killed["error"]
