import sys

import pytest

from harness.pool import BoundedExecutor


def test_pool_refuses_a_python_whose_gil_is_off(monkeypatch):
    monkeypatch.setattr(sys, "_is_gil_enabled", lambda: False, raising=False)
    with pytest.raises(RuntimeError, match="PYTHON_GIL=1"):
        BoundedExecutor(1, 1, 1)
