"""A small container on a large machine is planned for as a small machine."""

import psutil
import pytest

from harness import machine
from harness.analysis.run import Cell
from harness.engines.cores import can_pin, least_used
from harness.engines.python.engine import PythonEngine
from harness.runner.experiment import Experiment, Order
from harness.runner.local import _width
from harness.spec.profile_file import load_profile

QUIET = {"arrivals": [{"rate": "1/s", "for": "5s"}], "steps": [{"wait": "1ms"}], "pool": "single"}


def runs_at_once() -> int:
    profile = load_profile(QUIET)
    orders = [Order(Cell(profile.setup()), repeat, False) for repeat in range(200)]
    return _width(Experiment(profile, PythonEngine(), 1), orders, None)


@pytest.mark.parametrize(
    "name", ["memory.max", "pods/memory.max", "memory/pods/ours/memory.limit_in_bytes"]
)
def test_a_memory_limit_leaves_room_for_fewer_runs(name, tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", membership := tmp_path / "cgroup")
    membership.write_text("4:memory:/pods/ours\n1:cpu:/\n0::/pods/ours\n")
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("max\n")
    assert machine.machine_bytes() == psutil.virtual_memory().total
    assert runs_at_once() > 1
    (tmp_path / name).write_text(f"{2**20}\n")
    assert (machine.machine_bytes(), runs_at_once()) == (2**20, 1)


@pytest.mark.skipif(not can_pin() or machine.machine_cpus() < 2, reason="needs two cores to pin")
def test_a_run_is_still_pinned_where_a_quota_is_below_the_cores(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # It caps the count as a quota does.
    with least_used(1) as cores:
        assert (machine.machine_cpus(), len(cores)) == (1, 1)
