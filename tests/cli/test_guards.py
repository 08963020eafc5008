"""Slips that must cost the user neither a file nor a wrong verdict."""

import inspect

import click
import pytest
from click.testing import CliRunner

import harness
from harness.cli.main import main
from harness.errors import Exit
from tests.support import level, simulate

FUNCTIONS = [name for name in dir(harness) if inspect.isfunction(getattr(harness, name))]
USERS_OWN = ["arrivals: []\n", "# Notes\n", '<?xml version="1.0"?><testsuites name="pytest"/>']


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("result")
    return str(simulate(level(50, 2, long_run="0s"), "fixed/20", repeats=2, out=out).folder)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_unknown_keyword_is_an_error(name):
    function = getattr(harness, name)
    needed = [
        each
        for each in inspect.signature(function).parameters.values()
        if each.default is each.empty and each.kind is each.POSITIONAL_OR_KEYWORD
    ]
    with pytest.raises(TypeError, match="engin"):
        function(*["steady"] * len(needed), engin="sim")


@pytest.mark.parametrize("text", USERS_OWN)
@pytest.mark.parametrize(
    "command", ["check steady --junit", "report {0} --junit", "compare {0} {0} --markdown"]
)
def test_a_file_of_the_users_is_not_overwritten(folder, tmp_path, command, text):
    (file := tmp_path / "mine").write_text(text, "utf-8")
    words = [word.format(folder) for word in command.split()]
    done = CliRunner().invoke(main, [*words, str(file)])
    assert (done.exit_code, file.read_text("utf-8")) == (Exit.BAD_INPUT, text)
    assert "would be overwritten" in done.output


@pytest.mark.parametrize("command", ["report {0} --junit", "compare {0} {0} --markdown"])
def test_an_empty_file_and_an_earlier_report_are_replaced(folder, tmp_path, command):
    (file := tmp_path / "report").touch()
    words = [*(word.format(folder) for word in command.split()), str(file)]
    codes = [CliRunner().invoke(main, words).exit_code for _ in range(2)]
    assert codes[0] == codes[1] != Exit.BAD_INPUT
    assert file.stat().st_size


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (EOFError(), Exit.RUN_FAILED),
        (BrokenPipeError(32, "Broken pipe"), Exit.RUN_FAILED),
        (SystemExit("a library gave up"), Exit.RUN_FAILED),
        (click.FileError("a file"), Exit.BAD_INPUT),
        (click.Abort(), Exit.INTERRUPTED),
    ],
)
def test_no_accident_exits_as_refuted(monkeypatch, error, code):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("harness.api.probing.probe", fail)
    assert CliRunner().invoke(main, ["probe", "1/1/1", "--tasks", "1k"]).exit_code == code
