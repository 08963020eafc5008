import math
import sys
import threading
import time
from types import SimpleNamespace

from harness.engines.python import interpreter
from harness.engines.python.cpu import Burner
from harness.engines.python.interpreter import Interpreter
from harness.engines.python.plan import Programs
from harness.workload.schedule import Op


def test_operation_codes_are_the_schedules():
    assert all(getattr(interpreter, op.name) == op for op in Op if op != Op.END)


def test_end_of_each_operation_is_counted_from_the_start_of_its_job():
    programs = Programs([0, 2], [Op.WAIT] * 2, [0, 0], [1 / 64] * 2, [], math.inf, math.inf)
    book = SimpleNamespace(op_ended_s={})
    assert Interpreter(programs, book, iter([11, 15]).__next__, spawn=None).run(0, started_s=10)
    assert book.op_ended_s == {0: 1, 1: 5}


def test_cpu_step_uses_that_much_of_its_own_threads_time():
    burner = Burner()
    before_s = time.thread_time()
    burner.burn(0.1)
    assert 0.08 <= time.thread_time() - before_s < 0.2


def test_cpu_step_leaves_the_gil_to_other_threads(request):
    """With forced switches turned off, this thread gets back in only if the burner lets go."""
    usual_s = sys.getswitchinterval()
    request.addfinalizer(lambda: sys.setswitchinterval(usual_s))
    burner = Burner()
    thread = threading.Thread(target=burner.burn, args=(3,))
    sys.setswitchinterval(30)
    thread.start()
    time.sleep(0.01)
    assert thread.is_alive()
    burner.halted = True
    thread.join()
