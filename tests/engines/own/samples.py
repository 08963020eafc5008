"""Functions of the kinds that users bring."""

import gc
import itertools
import os
import subprocess
import sys
import threading
import time

LOCK = threading.Lock()
NOT_A_FUNCTION = 7
_calls = itertools.count()


def sleeps():
    time.sleep(0.05)


def holds_a_lock():
    with LOCK:
        time.sleep(0.02)


def holds_the_gil():
    until_s = time.thread_time() + 0.02
    while time.thread_time() < until_s:
        pass


def misbehaves():
    """It takes turns to print, read, throw, exit and fail in a thread of its own."""
    assert gc.isenabled()
    turn = next(_calls) % 5
    if turn == 0:
        print("@end s 0", flush=True)
        os.write(1, b"@end s 0\n")
    elif turn == 1:
        assert sys.stdin.read() == ""
    elif turn == 2:
        raise KeyError("no such order")
    elif turn == 3:
        sys.exit(3)
    else:
        threading.Thread(target=lambda: 1 / 0).start()


def in_the_pool() -> bool:
    return type(threading.current_thread()) is not threading.Thread


def hangs():
    if in_the_pool():
        time.sleep(3600)


def ends_its_process():
    if in_the_pool():
        os._exit(7)


def starts_a_process():
    if in_the_pool():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        raise LookupError(child.pid)


def needs_an_order(order):
    pass


async def is_a_coroutine():
    pass


def makes_a_coroutine():
    return is_a_coroutine()
