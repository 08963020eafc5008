import subprocess
from pathlib import Path

import pytest

from harness.engines.jvm.jdk import find_jdk


@pytest.fixture(scope="session")
def classpath(tmp_path_factory) -> str:
    folder = tmp_path_factory.mktemp("classes")
    source = Path(__file__).with_name("Samples.java")
    subprocess.run([find_jdk().javac, "--release", "17", "-d", folder, source], check=True)
    return str(folder)
