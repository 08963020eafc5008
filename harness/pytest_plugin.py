"""A pytest plugin: the `assert_backed` fixture, and decision files as tests.

pytest loads this in every run, so it imports the rest of poolproof only when that is used.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from harness.testing import AssertBacked

_DECISIONS = pytest.StashKey[set[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("poolproof", "thread-pool decisions")
    decisions = "Collect the decision files in this folder as tests."
    group.addoption("--poolproof", action="append", default=[], metavar="PATH", help=decisions)
    parser.addini("poolproof_decisions", decisions, type="paths")
    for name, text in {
        "engine": "What plays the runs, unless a test says: python (default), jvm, sim or http.",
        "out": "The folder in which to make result folders (default: reports).",
    }.items():
        group.addoption(f"--poolproof-{name}", metavar=name.upper(), help=text)
        parser.addini(f"poolproof_{name}", text)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "poolproof: a test made from a decision file")
    here = config.invocation_params.dir
    asked = [(here / path).resolve() for path in config.getoption("poolproof")]
    usual = [path.resolve() for path in config.getini("poolproof_decisions")]
    config.stash[_DECISIONS] = {file for path in asked + usual for file in _decision_files(path)}
    # Like `testpaths`, the folders in the configuration give way to paths on the command line.
    for path in asked + ([] if config.args_source == config.ArgsSource.ARGS else usual):
        if not any(path.is_relative_to((here / each).resolve()) for each in config.args):
            config.args.append(str(path))


def _decision_files(path: Path) -> list[Path]:
    from harness.spec.profile_file import profiles_under

    if files := [path] if path.is_file() else profiles_under(path):
        return [file.resolve() for file in files]
    raise pytest.UsageError(
        f"poolproof: {path} has no .yaml or .yml file. Name a folder that does."
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    decisions = parent.config.stash[_DECISIONS]
    if not decisions or file_path.resolve() not in decisions:
        return None
    from harness.testing import DecisionFile

    return DecisionFile.from_parent(parent, path=file_path)


@pytest.fixture(scope="session")
def assert_backed(pytestconfig: pytest.Config) -> "AssertBacked":
    """Takes the arguments of `harness.check`, and fails the test unless the pool is backed."""
    from harness.testing import AssertBacked

    return AssertBacked(pytestconfig)
