import os
import platform
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

import harness
from harness.analysis.run import Cell
from harness.cluster import connection as cluster
from harness.cluster import dispatcher as dealing
from harness.engines.jvm.engine import JvmEngine
from harness.engines.python.engine import PythonEngine
from harness.errors import InputError, RunError
from harness.runner.experiment import Experiment, Order
from harness.runner.progress import Progress
from harness.runner.trial import Trial
from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile
from harness.spec.setup import Setup
from tests.cluster.loopback import Cluster, alive
from tests.support import level, wait_until, write_profile

ENDLESS, BRIEF = level(1, 600, "1ms"), level(20, 1, "5ms")
SHORT = level(100, 20, slo={"p99": "800ms", "loss": "1%"}, long_run="2m")


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask")) as running:
        yield running


@pytest.fixture
def pair(started):
    started.have_workers(2)
    return started


def play(dispatcher, profile, repeats, most=None):
    experiment = Experiment(load_profile(profile), PythonEngine(), seed=1)
    orders = [
        Order(Cell(Setup.of(parse_pool("fixed/4"))), repeat, True) for repeat in range(repeats)
    ]
    return dispatcher.play(experiment, orders, most)


class Counting(Progress):
    def __init__(self, at_first_run):
        self.planned = self.ended = 0
        self._at_first_run = at_first_run

    def begin(self, what, runs, estimate_s):
        self.planned += runs

    def advance(self):
        self.ended += 1
        if self.ended == 1:
            self._at_first_run()


def test_a_replayed_sweep_gives_the_same_bytes_with_no_shared_disk(pair, tmp_path, monkeypatch):
    monkeypatch.setattr("harness.report.publish.publish", lambda *_: None)  # Slow, and not CSV.
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{each / 100},{0.01 * (1 + each % 17)}\n" for each in range(2000))
    (tmp_path / "tasks.csv").write_text(f"arrival_s,service_s\n{rows}", encoding="utf-8")
    (tmp_path / "replay.yaml").write_text(
        "replay: tasks.csv\nslo: {p99: 1s}\nlong_run: 1m", encoding="utf-8"
    )
    for profile in ("replay.yaml", write_profile(Path("short.yaml"), SHORT).name):
        grid = {"core": "4..20:4", "max": 30, "queue": [0, 50], "load": [1, 2], "engine": "sim"}
        grid |= {"repeats": 2, "fixes": False}
        here = harness.sweep(profile, **grid, out=f"here-{profile}").folder
        there = harness.sweep(
            profile, **grid, out=f"there-{profile}", scheduler=pair.address
        ).folder
        files = [{path.name: path.read_bytes() for path in f.glob("*.csv")} for f in (here, there)]
        assert files[0] == files[1]
        assert {"runs.csv", "summary.csv"} <= files[1].keys()


def test_the_searches_give_the_same_answers_as_at_home(pair):
    for search, asked in ((harness.size, {"max": "14..20"}), (harness.capacity, {"pool": "4/4/5"})):
        here, there = (
            search(SHORT, confirm="none", scheduler=where, **asked).answer
            for where in (None, pair.address)
        )
        assert (there.verdict, there.data) == ("backed", here.data)


def test_long_runs_and_fixes_are_played_on_the_cluster(pair, monkeypatch):
    profile = level(130, 10, slo={"p99": "500ms", "loss": "1%"}, long_run="2m")
    here = harness.check(profile, "4/4/20", engine="sim").to_json()["fixes"]
    monkeypatch.setattr("harness.runner.local.LocalDispatcher.play", None)
    there = harness.check(profile, "4/4/20", engine="sim", scheduler=pair.address)
    assert there.to_json()["fixes"] == here
    assert here[0]["verdict"] == "backed"
    with cluster.connect(pair.address) as dispatcher:
        real = Trial(Experiment(load_profile(profile), PythonEngine(), seed=1), dispatcher)
        [judged] = real.what_if.assess([Cell(Setup.of(parse_pool("fixed/40")))], 5)
    assert judged.judgement.verdict == "backed"


def test_real_runs_are_spread_over_machines_and_outlive_one_of_them(pair):
    other = max(pair.client.nthreads())
    [pid] = pair.client.run(os.getpid, workers=[other]).values()
    [worker] = (each for each in pair.workers if each.pid == pid)
    pair.client.run(exec, "import platform; platform.node = lambda: 'other'", {}, workers=[other])
    try:
        with cluster.connect(pair.address) as dispatcher, ThreadPoolExecutor() as threads:
            machines = [run.machine for run in play(dispatcher, BRIEF, 2)]
            assert sorted(machines) == sorted([platform.node(), "other"])
            ending = threads.submit(list, play(dispatcher, BRIEF, 4, most=1))
            wait_until(worker.children, "it plays")
            worker.kill()
            ended = sorted((run.repeat, run.error) for run in ending.result())
            assert ended == [(repeat, None) for repeat in range(4)]
    finally:
        worker.kill()
        worker.wait()


def test_two_commands_take_turns_on_a_machine(pair):
    def most_processes(playing):
        most = 0
        while not all(each.done() for each in playing):
            most = max(most, sum(map(alive, pair.run_processes())))
            wait(playing, 0.05)
        return most

    with cluster.connect(pair.address) as dispatcher, ThreadPoolExecutor() as threads:
        dispatcher.prepare(PythonEngine())
        playing = [threads.submit(list, play(dispatcher, BRIEF, 1)) for _ in range(2)]
        assert most_processes(playing) == 1
        assert [run.error for each in playing for run in each.result()] == [None, None]


@pytest.mark.parametrize(("most", "neighbours"), [(None, 3), (2, 1)])
def test_real_runs_play_side_by_side_and_know_their_neighbours(pair, most, neighbours):
    with cluster.connect(pair.address) as dispatcher:
        runs = list(play(dispatcher, BRIEF, 4, most))
    assert sorted(run.repeat for run in runs) == [0, 1, 2, 3]
    assert {(run.error, run.machine) for run in runs} == {(None, platform.node())}
    assert 1 <= max(run.neighbours for run in runs) <= neighbours


@pytest.mark.skipif(sys.platform == "win32", reason="it needs signals")
def test_an_interrupted_command_ends_its_runs_before_it_exits(pair):
    code = f"import harness; harness.check({ENDLESS}, 'single', scheduler={pair.address!r})"
    code = f"import signal; signal.signal(signal.SIGTERM, signal.default_int_handler); {code}"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as client:
        try:
            wait_until(pair.run_processes, "runs play")
        finally:
            client.terminate()
    assert not pair.run_processes()


def test_killing_the_client_ends_its_runs(pair):
    code = f"import harness; harness.check({ENDLESS}, 'single', scheduler={pair.address!r})"
    with subprocess.Popen([sys.executable, "-c", code]) as client:
        try:
            wait_until(lambda: len(pair.run_processes()) > 1, "runs play")
        finally:
            client.kill()
    wait_until(lambda: not pair.run_processes(), "they have ended")


@pytest.mark.jvm
def test_engines_are_prepared_on_the_workers(pair, monkeypatch):
    monkeypatch.setattr("harness.engines.jvm.engine.load_runtime", None)
    with cluster.connect(pair.address) as dispatcher:
        assert dispatcher.prepare(JvmEngine())["jvm_version"]
        with pytest.raises(InputError, match="on the worker machine"):
            dispatcher.prepare(JvmEngine(options=("-XX:+NoSuchFlag",)))


def test_killing_a_worker_loses_no_simulated_run(pair):
    grid = {"core": "5..50", "max": 50, "queue": [0, 20, 200], "engine": "sim", "fixes": False}
    progress = Counting(pair.workers[0].kill)
    there = harness.sweep(SHORT, **grid, scheduler=pair.address, progress=progress)
    assert there.run_rows == harness.sweep(SHORT, **grid).run_rows
    assert progress.ended == progress.planned


def test_killing_a_worker_loses_no_real_run_and_leaves_no_process(pair):
    with cluster.connect(pair.address) as dispatcher, ThreadPoolExecutor() as threads:
        runs = play(dispatcher, BRIEF, 4, most=2)
        ending = threads.submit(list, runs)
        wait_until(lambda: len(pair.run_processes()) == 2, "two runs play")
        orphans = pair.run_processes()
        max(pair.workers, key=lambda worker: len(worker.children())).kill()
        ended = ending.result()
    assert sorted((run.repeat, run.error) for run in ended) == [(n, None) for n in range(4)]
    wait_until(lambda: not any(map(alive, [*orphans, *pair.run_processes()])), "all have ended")


def test_another_version_is_refused(started, monkeypatch):
    started.have_workers(1)
    with cluster.connect(started.address) as dispatcher:
        monkeypatch.setattr(dealing, "__version__", "0.0.0")
        with pytest.raises(InputError, match=r"the worker .* this is poolproof 0\.0\.0"):
            dispatcher.prepare(PythonEngine())
    with pytest.raises(InputError, match="the scheduler has"), cluster.connect(started.address):
        pass


def test_a_workers_address_is_not_the_schedulers(started):
    started.have_workers(1)
    with pytest.raises(InputError, match="a Dask worker answers"):
        harness.check("steady", scheduler=next(iter(started.client.nthreads())))


def test_a_cluster_without_workers_is_refused(started, monkeypatch):
    started.have_workers(0)
    monkeypatch.setattr(dealing, "PATIENCE_S", 0.1)
    with pytest.raises(InputError, match="no workers"):
        harness.check("steady", scheduler=started.address)


def test_losing_the_scheduler_is_a_failed_run(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_S", 2.0)
    with Cluster(tmp_path) as own, ThreadPoolExecutor() as threads:
        own.have_workers(1)
        checking = threads.submit(harness.check, ENDLESS, "single", scheduler=own.address)
        wait_until(own.run_processes, "runs play")
        own.client.close()
        own.scheduler.kill()
        with pytest.raises(RunError, match=r"cluster was lost.*--resume"):
            checking.result()


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler_is_a_clear_error(listening, monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "PATIENCE_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=f"cannot reach a Dask scheduler at {address}"):
            harness.check("steady", scheduler=address, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("address", ["", "nowhere", "tcp://127.0.0.1", "127.0.0.1:99999"])
def test_what_is_no_address_is_refused(address):
    with pytest.raises(InputError, match="not an address"):
        harness.check("steady", scheduler=address)


def test_a_missing_extra_is_named(started, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"poolproof\[dask\]"):
        harness.check("steady", scheduler=started.address)
