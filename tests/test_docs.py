"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys

import click
import pytest

from harness.cli.main import main
from harness.spec.loading import parse_profile
from tests.manual import PAGES, blocks, lines_in
from tests.support import simulate


def pages_with(*languages):
    found = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pages_with("python")
def test_python_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "text",
    [
        text
        for page in PAGES
        for text in blocks(page, "yaml")
        if "steps:" in text and "arrivals:" in text
    ],
    ids=len,
)
def test_example_profiles_play(text):
    profile = parse_profile(text)
    assert simulate(profile, None if profile.pool else "fixed/50").summary_rows[0]["offered"] > 0


def commands_in(page):
    for line in lines_in(page):
        if command := re.match(r"(?:\$ )?(?:\w+=\S+ )*poolproof ([^|>&]*)", line):
            yield command[1].strip()


@pytest.mark.parametrize("command", [command for page in PAGES for command in commands_in(page)])
def test_example_commands_are_understood(command):
    name, *words = shlex.split(command, comments=True)
    found = main.get_command(click.Context(main), name)
    assert found.make_context(name, words).params


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
