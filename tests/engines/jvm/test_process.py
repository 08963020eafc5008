import signal
import subprocess
import sys

import psutil
import pytest

from harness.engines import driver
from harness.engines.base import Caps, Watch
from harness.engines.jvm.flags import launch_flags
from harness.engines.jvm.runtime import load_runtime
from harness.engines.wire import read_message, write_message
from harness.errors import RunError
from tests.engines.conformance.cases import case_of
from tests.engines.jvm.support import STUCK, play

pytestmark = pytest.mark.jvm

LONG_RUN = {"arrivals": [{"burst": 2}], "steps": STUCK}
MARK = "-Dmarked=true"


def marked_child() -> psutil.Process:
    (child,) = (each for each in psutil.Process().children() if MARK in each.cmdline())
    return child


@pytest.mark.parametrize("mid_run", [False, True])
def test_driver_halts_when_its_input_closes(mid_run):
    command = load_runtime(()).command(launch_flags(()))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        if mid_run:
            case = case_of("1/1/1", **LONG_RUN)
            write_message(child.stdin, driver.job_frames(case.setup.specs, case.schedule(), Caps()))
            read_message(child.stdout)
            write_message(child.stdin, ())
            read_message(child.stdout)
        child.stdin.close()
        assert child.wait(timeout=30) == 0
        assert child.stdout.read() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_crash_fails_the_run_and_leaves_no_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    watch = Watch(on_ready=lambda: marked_child().send_signal(signal.SIGSEGV))
    with pytest.raises(RunError, match="killed by signal"):
        play("1/1/1", MARK, watch=watch, **LONG_RUN)
    assert not list(tmp_path.glob("hs_err*"))


def test_hang_fails_the_run(monkeypatch):
    load_runtime((MARK,))
    monkeypatch.setattr(driver, "_GRACE_S", 2.0)
    watch = Watch(on_ready=lambda: marked_child().suspend())
    with pytest.raises(RunError, match="hung"):
        play("1/1/1", MARK, watch=watch, drain="500ms", **LONG_RUN)


def test_heap_too_small_for_the_schedule_fails_the_run_with_the_reason():
    with pytest.raises(RunError, match="OutOfMemoryError"):
        play("1/1/1", "-Xmx8m", arrivals=[{"burst": 500_000}], steps=STUCK)
