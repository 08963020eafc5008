"""A child process under guard: it is ended on cancellation, a hang or runaway memory."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import IO, Any, Self, cast

import psutil

from harness.engines.base import Watch
from harness.engines.wire import Message, read_message, write_message
from harness.errors import RunError
from harness.spec.units import format_duration, format_size

IMPORT_ROOT = str(Path(__file__).parents[2])  # From where a child can import this very `harness`.
_POLL_S = 0.25
_EXIT_S = 5.0  # From closing its output.
_STDERR_TAIL_BYTES = 600


class Child:
    """Talks to a process over its standard input and output.

    The process must exit as soon as its input closes. That is how it follows a parent that was
    killed outright.
    """

    def __init__(
        self,
        command: Sequence[str],
        watch: Watch,
        *,
        time_limit_s: float,
        memory_limit_bytes: float,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._watch = watch
        self._time_limit_s, self._memory_limit_bytes = time_limit_s, memory_limit_bytes
        self._closed = threading.Event()
        self._why_killed: str | None = None
        # Dask sets MALLOC_TRIM_THRESHOLD_, which would change the memory readings.
        inherited = {key: text for key, text in os.environ.items() if key[:7] != "MALLOC_"}
        try:
            self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (closed on exit)
            self.process = psutil.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env=inherited | dict(env or {}),
                start_new_session=True,  # Ctrl-C goes to the parent alone, which ends the rest.
            )
        except OSError as error:
            raise RunError(f"could not start {command[0]}: {error.strerror}.") from None
        threading.Thread(target=self._guard, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        self._closed.set()
        self._kill()
        self.process.wait()
        for stream in (self.process.stdin, self.process.stdout, self._stderr):
            with contextlib.suppress(OSError):
                cast(IO[bytes], stream).close()

    def send(self, frames: Iterable[tuple[str, Any]]) -> None:
        try:
            write_message(cast(IO[bytes], self.process.stdin), frames)
        except OSError:
            raise self._failure() from None

    def receive(self) -> Message:
        try:
            return read_message(cast(IO[bytes], self.process.stdout))
        except EOFError:
            raise self._failure() from None

    def cpu_s(self) -> float:
        with contextlib.suppress(psutil.Error):
            return sum(self.process.cpu_times()[:2])
        return 0.0

    def _guard(self) -> None:
        deadline = time.monotonic() + self._time_limit_s
        # A process that it forked can keep the pipe open after its own end.
        while not (self._closed.is_set() or self._why_killed or self._has_ended()):
            if self._watch.cancelled.wait(_POLL_S):
                self._why_killed = "it was cancelled"
            elif time.monotonic() > deadline:
                self._why_killed = (
                    f"it hung, and was ended after {format_duration(self._time_limit_s)}"
                )
            elif self._resident_bytes() > self._memory_limit_bytes:
                self._why_killed = (
                    f"it was ended for using over {format_size(self._memory_limit_bytes)}"
                )
        self._kill()

    def _resident_bytes(self) -> int:
        with contextlib.suppress(psutil.Error):
            return self.process.memory_info().rss
        return 0

    def _kill(self) -> None:
        """With whatever it started, as a user's task may."""
        with contextlib.suppress(psutil.Error, OSError):
            if sys.platform == "win32":
                for each in (*self.process.children(recursive=True), self.process):
                    each.kill()
            elif self.process.returncode is None:  # Until it is reaped, its id is not reused.
                os.killpg(self.process.pid, signal.SIGKILL)

    def _has_ended(self) -> bool:
        with contextlib.suppress(psutil.Error):
            return self.process.status() == psutil.STATUS_ZOMBIE
        return True

    def _failure(self) -> RunError:
        deadline = time.monotonic() + _EXIT_S
        while not self._has_ended() and time.monotonic() < deadline:
            time.sleep(0.001)
        self._kill()
        code = self.process.wait() or 0
        if self._why_killed:
            return RunError(f"the run's process gave no result: {self._why_killed}.")
        self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - _STDERR_TAIL_BYTES))
        said = " ".join(self._stderr.read().decode(errors="replace").split())
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        return RunError(f"the run's process {ending}{': ' + said if said else '.'}")
