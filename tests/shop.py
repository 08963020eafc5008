"""The example shop, built once and started on demand. Tests that use it are marked `maven`."""

import contextlib
import shutil
import socket
import subprocess
import urllib.request
from collections.abc import Iterator, Mapping
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support import ROOT, wait_until

SHOP = ROOT / "examples" / "shop"
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m"]  # Quick to start.


@pytest.fixture(scope="session")
def shop_jar() -> Path:
    jar = SHOP / "target" / "shop.jar"
    jar.parent.mkdir(exist_ok=True)
    with FileLock(jar.with_suffix(".lock")):  # Each pytest worker has a session of its own.
        newest = max(path.stat().st_mtime for path in [SHOP / "pom.xml", *SHOP.glob("src/**/*")])
        if not jar.exists() or jar.stat().st_mtime < newest:
            subprocess.run([str(shutil.which("mvn")), "-B", "-q", "package"], cwd=SHOP, check=True)
            jar.touch()
    return jar


@contextlib.contextmanager
def running_shop(jar: Path, properties: Mapping[str, object] = {}) -> Iterator[str]:
    """Gives its address, such as http://127.0.0.1:41234. `properties` override application.yml."""
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    settings = [f"--{key}={value}" for key, value in {"server.port": port, **properties}.items()]

    def answers() -> bool:
        assert process.poll() is None, "the shop did not start"
        with contextlib.suppress(OSError), urllib.request.urlopen(f"{url}/actuator/health"):
            return True
        return False

    with subprocess.Popen([*JAVA, "-jar", jar, *settings]) as process:
        try:
            wait_until(answers, "the shop answers")
            yield url
        finally:
            process.kill()
