"""Compiled functions, and their cache."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.engines.machine_code import Compiled, kinds


def weighted_sum(table, weights, start):
    total = start
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            if weights[column] < 0:
                raise ValueError
            total += table[row, column] * weights[column]
    return table.shape[0], total


def allocating(values):
    values[:] = np.sort(values)


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    monkeypatch.setenv("POOLPROOF_CACHE", str(tmp_path))
    return lambda name, signature, *results: Compiled(__name__, name, kinds(signature), results)


def test_arrays_and_numbers_go_in_and_results_come_back(compiled):
    function = compiled("weighted_sum", "i2:: f4: f8", int, float)
    table, weights = np.array([[1, 2], [3, 4], [5, 6]], np.int16), np.float32([10, 0.5])
    rows, total = function(table, weights, 0.25)
    assert (rows, type(rows), total) == (3, int, 96.25)
    with pytest.raises(RuntimeError, match="weighted_sum raised"):
        function(table, -weights, 0)
    for wrong in (table.astype(np.int32), table[::2], table[0]):
        with pytest.raises(TypeError, match="contiguous int16"):
            function(wrong, weights, 0)


def test_a_function_that_allocates_is_refused(compiled):
    with pytest.raises(TypeError, match="allocates"):
        compiled("allocating", "f8:").load()


@pytest.fixture
def compiles(tmp_path):
    """Plays a copy of the package with a tiny event loop. Says whether that took numba."""
    package = tmp_path / "harness"
    shutil.copytree(Path(harness.__file__).parent, package, ignore=shutil.ignore_patterns("__py*"))
    script = (
        "import json, sys, numpy as np\n"
        "from harness.engines.sim.kernel import ARRIVAL, JOB, RUN, simulate\n"
        "room = np.zeros(1, RUN)\n"
        "simulate(room, np.zeros(1, JOB), np.zeros((1, 1), np.int64), np.zeros(1, ARRIVAL))\n"
        "print(json.dumps([room[0]['now_s'], 'numba' in sys.modules]))"
    )

    def play(now_s: float = 1.0, cache: Path = tmp_path / "cache") -> bool:
        (package / "engines" / "sim" / "events.py").write_text(
            f"def simulate(room, jobs, trees, piece): room[0].now_s = {now_s}", encoding="utf-8"
        )
        done = subprocess.run(
            [sys.executable, "-B", "-c", script],
            cwd=tmp_path,
            env=os.environ | {"POOLPROOF_CACHE": str(cache)},
            check=True,
            capture_output=True,
            encoding="utf-8",
        )
        played_s, took_numba = json.loads(done.stdout)
        assert played_s == now_s
        return took_numba

    return play


def test_code_is_cached_until_it_is_changed_or_damaged(compiles, tmp_path):
    assert [compiles(1.0), compiles(1.0), compiles(2.0)] == [True, False, True]
    for damage in (lambda code: b"", lambda code: code[:99], lambda code: code[:99] + code[100:]):
        for path in tmp_path.glob("cache/*/*"):
            path.write_bytes(damage(path.read_bytes()))
        assert [compiles(2.0), compiles(2.0)] == [True, False]


def test_it_runs_where_no_cache_can_be_written(compiles, tmp_path):
    (tmp_path / "file").touch()
    assert compiles(cache=tmp_path / "file" / "cache")
