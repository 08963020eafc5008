"""Real engines are stood in for by a simulator with a known difference, but for one real run."""

import json
from dataclasses import dataclass, replace

import pytest

from harness.api import searching
from harness.api.capacities import capacity
from harness.api.sizing import size
from harness.engines.sim.engine import SimEngine
from harness.errors import RunError
from harness.search.sizing import MOST_CONFIRMATIONS
from tests.support import level, run_command, write_profile

# 9.5 threads are busy.
EVEN = level(95, 5, "100ms", pattern="even")


@dataclass(frozen=True)
class SlowerEngine(SimEngine):
    times: float = 1.0
    name = "python"

    def play(self, setup, script, watch):
        if not self.times:
            raise RunError("the process died")
        slower = [
            replace(span, stage=span.stage.model_copy(update={"slower": self.times}))
            for span in script.spans
        ]
        return super().play(setup, replace(script, spans=tuple(slower)), watch)


@pytest.fixture
def real_tasks_take(monkeypatch):
    def install(times):
        def make_engine(options, name):
            return SimEngine() if name == "sim" else SlowerEngine(times=times)

        monkeypatch.setattr(searching, "make_engine", make_engine)

    return install


def test_size_moves_on_until_a_pool_is_confirmed(real_tasks_take):
    real_tasks_take(1.2)
    result = size(EVEN, queue=0, headroom="0%")
    assert (result.verdict, result.answer.data["pool"]) == ("backed", "12/12/0")
    assert result.answer.data["confirmed_on"] == "python"
    real = {each.name: each.verdict for each in result.pools if each.engine == "python"}
    assert real == {"10/10/0": "refuted", "11/11/0": "refuted", "12/12/0": "backed"}


def test_size_gives_no_pool_when_real_threads_refute_each_one_tried(real_tasks_take):
    real_tasks_take(3)
    result = size(EVEN, queue=0, headroom="0%")
    assert (result.verdict, result.answer.data["pool"]) == ("inconclusive", None)
    assert sum(each.engine == "python" for each in result.pools) == MOST_CONFIRMATIONS


def test_a_failed_real_run_is_not_a_confirmation(real_tasks_take):
    real_tasks_take(0)
    for result in (size(EVEN, queue=0), capacity(EVEN, "10/10/0")):
        assert (result.verdict, result.answer.data["confirmed_on"]) == ("failed", None)
        assert "the process died" in result.explanation


def test_capacity_withdraws_a_range_that_real_threads_refute(real_tasks_take):
    real_tasks_take(1)
    assert capacity(EVEN, "10/10/0").answer.data["confirmed_on"] == "python"
    real_tasks_take(3)
    result = capacity(EVEN, "10/10/0")
    assert (result.verdict, result.answer.data["holds"]) == ("inconclusive", [])
    assert "disagrees" in result.explanation


def test_the_command_confirms_on_real_threads_and_resumes_without_them(tmp_path):
    # So roomy that only a very busy machine could leave it unsettled.
    profile = write_profile(tmp_path / "p.yaml", level(60, 1, "50ms", pattern="even"))
    command = ("size", profile, "--max=20", "--queue=200", "--repeats=2", "--out=out", "--json")
    first = run_command(*command, cwd=tmp_path)
    data = json.loads(first.stdout)
    assert (first.returncode, data["confirmed_on"]) in [(0, "python"), (3, None)]
    assert [data[key] for key in ("pool", "core", "max", "queue")] == ["20/20/200", 20, 20, 200]
    assert {row["engine"] for row in data["summary"]} == {"sim", "python"}
    assert "--confirm none" in first.stderr
    if first.returncode == 0:
        again = json.loads(run_command(*command, "--resume", cwd=tmp_path).stdout)
        assert again["summary"] == data["summary"]


def test_the_capacity_command_exits_1_when_no_load_holds(tmp_path):
    profile = write_profile(tmp_path / "p.yaml", level(50, 4, "100ms", slo={"p50": "50ms"}))
    done = run_command("capacity", profile, "--pool=8/8/8", "--confirm=none", cwd=tmp_path)
    assert done.returncode == 1
    assert "holds at no load" in done.stdout
