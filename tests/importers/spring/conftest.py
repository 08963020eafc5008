import os
from pathlib import Path

import pytest

from harness.importers.spring import find_pools


@pytest.fixture(autouse=True)
def no_spring_variables(monkeypatch):
    for name in os.environ:
        if name.upper().startswith(("SPRING_", "SERVER_", "PARCEL_")):
            monkeypatch.delenv(name)


@pytest.fixture
def write(tmp_path):
    def write(text: str | bytes, name: str = "application.yml") -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.fixture
def only_pool(write):
    def only_pool(text, name="application.yml", profile=None, **environ):
        (pool,) = find_pools(write(text, name), profile, environ).pools
        return pool

    return only_pool
