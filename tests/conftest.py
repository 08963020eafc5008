import os
import shutil

import pytest
from hypothesis import settings

from harness.engines.jvm.jdk import find_jdk
from harness.errors import InputError

pytest_plugins = ["pytester", "tests.shop"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def _missing_tools() -> dict[str, str]:
    missing = {}
    try:
        find_jdk()
    except InputError:
        missing["jvm"] = "left out: the jvm engine's tests need a JDK 17 or later"
    if not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        missing["browser"] = "left out: the HTML report's browser tests need Chromium on PATH"
    if "jvm" in missing or not shutil.which("mvn"):
        missing["maven"] = "left out: tests against Spring Boot need Maven and a JDK 17 or later"
    if not all(map(shutil.which, ("prometheus", "promtool"))):
        missing["prometheus"] = "left out: the tests of `fit URL` need Prometheus on PATH"
    return missing


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Leaves out the tests whose tool is missing, except under .ci/run, where they fail."""
    missing = {} if os.environ.get("POOLPROOF_SKIP_NOTHING") else _missing_tools()
    for item in items:
        for mark, reason in missing.items():
            if item.get_closest_marker(mark):
                item.add_marker(pytest.mark.skip(reason=reason))
