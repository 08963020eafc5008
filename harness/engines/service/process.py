"""One life of the user's service: its start, its readiness, its log and its end."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from http.client import HTTPException
from pathlib import Path
from typing import IO, Self, cast

import psutil

from harness.engines.http.fetch import fetch
from harness.engines.http.target import Origin, Request
from harness.engines.service.secrets import Secrets
from harness.errors import RunError
from harness.spec.units import format_duration

MAX_LOG_BYTES = 2**20  # The end of the log is kept.
START_S = 180.0
_POLL_S = 0.05
_TAIL_LINES = 15
_LINE_CHARACTERS = 300


class ServiceProcess:
    """The command runs under `keeper.py`, from construction to the end of the `with` block."""

    def __init__(
        self,
        command: Sequence[str],
        env: Mapping[str, str],
        secrets: Secrets,
        cores: Sequence[int] = (),
    ) -> None:
        self._secrets = secrets
        self._exit_code: int | None = None
        self.exited = threading.Event()
        self.log = ""  # With its secrets hidden. It is read once the service has ended.
        # It has no name, so a killed command leaves no log with secrets in it.
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `end`)
        self._keeper = psutil.Popen(
            [
                sys.executable,
                "-P",
                str(Path(__file__).with_name("keeper.py")),
                " ".join(map(str, cores)),
                *command,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env=os.environ | dict(env),
            start_new_session=True,  # Ctrl-C goes to poolproof alone, which ends the rest.
        )
        threading.Thread(target=self._await_exit, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *ending: object) -> None:
        self.end()

    def end(self) -> None:
        if self._output.closed:
            return
        cast(IO[bytes], self._keeper.stdin).close()
        self._keeper.wait()
        with self._output as output:
            cut = output.seek(max(0, output.seek(0, os.SEEK_END) - MAX_LOG_BYTES))
            if cut:
                output.readline()  # Half a secret would not be recognised.
            self.log = self._secrets.hide(output.read().decode(errors="replace"))

    def await_ready(
        self,
        origin: Origin,
        probe: Request | None,
        cancelled: threading.Event,
        limit_s: float = START_S,
    ) -> None:
        """Until `probe` gets a 2xx answer or, without one, until the port takes a connection."""
        deadline = time.monotonic() + limit_s
        while obstacle := _obstacle(origin, probe):
            self.check_alive("before it was ready")
            if cancelled.wait(_POLL_S):
                raise RunError("the run was cancelled.")
            if time.monotonic() > deadline:
                waited = format_duration(limit_s)
                raise self.failure(f"the service was not ready after {waited}: {obstacle}.")

    def check_alive(self, when: str) -> None:
        if not self.exited.is_set():
            return
        code = self._exit_code or 0
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        advice = "" if code else " Its command has to stay in the foreground."
        raise self.failure(f"the service {how} {when}.{advice}")

    def failure(self, what: str) -> RunError:
        """Ends the service, so that its log is whole."""
        self.end()
        lines = [line[:_LINE_CHARACTERS] for line in self.log.splitlines() if line.strip()]
        if not lines:
            return RunError(f"{what} Its log is empty.")
        return RunError("\n".join([f"{what} Its log ends:", *lines[-_TAIL_LINES:]]))

    def resident_bytes(self) -> int:
        """Of the service's whole process tree."""
        total = 0
        with contextlib.suppress(psutil.Error):
            for process in self._keeper.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    total += process.memory_info().rss
        return total

    def _await_exit(self) -> None:
        with cast(IO[bytes], self._keeper.stdout) as report:
            self._exit_code = int(report.readline() or 1)
        self.exited.set()


def _obstacle(origin: Origin, probe: Request | None) -> str | None:
    try:
        if probe is None:
            socket.create_connection((origin.host, origin.port), timeout=2).close()
            return None
        status, _ = fetch(origin, probe, timeout_s=2)
    except ConnectionRefusedError:
        return f"nothing listens on port {origin.port}. Put {{port}} where the command takes one"
    except (OSError, HTTPException):
        return f"port {origin.port} gives no answer"
    return None if 200 <= status < 300 else f"--ready gets status {status}"
