"""A real Prometheus on loopback."""

import base64
import contextlib
import json
import socket
import subprocess
import urllib.request

from tests.support import wait_until

PASSWORD = "test"
_ITS_BCRYPT_HASH = "$2b$12$hNf2lSsxfm0.i4a.1kVpSOVyBCfIB51VRjgBUyv6kdnyTlgWj81Ay"


def backfill(folder, lines):
    """Stores samples of the past, given as OpenMetrics lines."""
    (folder / "past.txt").write_text("\n".join([*lines, "# EOF\n"]), encoding="utf-8")
    command = ["promtool", "tsdb", "create-blocks-from", "--max-block-duration=2000h", "--quiet"]
    subprocess.run([*command, "openmetrics", "past.txt", "data"], cwd=folder, check=True)


@contextlib.contextmanager
def running_prometheus(folder, target=None, user=None):
    """Gives its address. It scrapes the Spring Boot service at `target` every second."""
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
    job = {
        "job_name": "shop",
        "scrape_interval": "1s",
        "metrics_path": "/actuator/prometheus",
        "static_configs": [{"targets": [str(target).removeprefix("http://")]}],
    }
    files = {
        "config": {"scrape_configs": [job] if target else []},
        "web.config": {"basic_auth_users": {user: _ITS_BCRYPT_HASH} if user else {}},
    }
    command = ["prometheus", f"--web.listen-address={address}", "--storage.tsdb.path=data"]
    for name, content in files.items():
        (folder / f"{name}.yml").write_text(json.dumps(content), encoding="utf-8")
        command.append(f"--{name}.file={name}.yml")
    login = {"Authorization": f"Basic {base64.b64encode(f'{user}:{PASSWORD}'.encode()).decode()}"}

    def is_ready():
        assert process.poll() is None, "Prometheus did not start"
        request = urllib.request.Request(f"http://{address}/-/ready", headers=login)
        with contextlib.suppress(OSError), urllib.request.urlopen(request):
            return True
        return False

    with subprocess.Popen([*command, "--log.level=error"], cwd=folder) as process:
        try:
            wait_until(is_ready, "Prometheus is ready")
            yield f"http://{address}"
        finally:
            process.kill()
