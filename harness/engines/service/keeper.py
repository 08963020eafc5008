"""`keeper.py CORES COMMAND...` runs a command, and ends its whole tree when standard input closes.

That input closes however poolproof ends, `kill -9` included, so no service is left behind. The
command's output goes to standard error. Standard output gets its exit code, if it exits unasked.
"""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import threading
import time

import psutil

GRACE_S = 5.0  # Between asking and killing. A wrapper such as `docker run` has to be asked.
_PR_SET_CHILD_SUBREAPER = 36
_CANNOT_RUN = 127  # As in a shell.


def main() -> None:
    if sys.platform == "linux":  # A process whose parent exits then becomes our child.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    cores, *command = sys.argv[1:]
    if cores:
        psutil.Process().cpu_affinity(list(map(int, cores.split())))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        service = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True
        )
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        print(_CANNOT_RUN)
        return
    try:
        threading.Thread(target=lambda: os.write(1, b"%d\n" % service.wait()), daemon=True).start()
        sys.stdin.buffer.read()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _end_tree(service.pid)
        with contextlib.suppress(subprocess.TimeoutExpired):
            service.wait(GRACE_S)
        os._exit(0)


def _end_tree(leader: int) -> None:
    tree = set(_descendants())
    for process in tree:
        with contextlib.suppress(psutil.Error):
            process.terminate()
    deadline = time.monotonic() + GRACE_S
    while any(map(_is_alive, tree)) and time.monotonic() < deadline:
        time.sleep(0.01)
    if sys.platform == "darwin":  # There, only their process group leads to the orphans.
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGKILL)
    deadline += GRACE_S
    while (tree := set(filter(_is_alive, [*tree, *_descendants()]))) and (
        time.monotonic() < deadline
    ):
        for process in tree:
            with contextlib.suppress(psutil.Error):
                process.kill()
        time.sleep(0.01)


def _descendants() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


if __name__ == "__main__":
    main()
