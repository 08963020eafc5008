"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from harness.cli.main import main
from harness.spec.profile_file import parse_profile
from tests.manual import PAGES, blocks, lines_in
from tests.shop import SHOP
from tests.support import ROOT, simulate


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
    found = (re.match(r"(?:\$ )?poolproof ([^|>&]*)", line) for line in lines_in(page))
    return [shlex.split(command[1], comments=True) for command in found if command]


# These need something of the reader's own, a JDK or a minute. Each feature's tests cover them.
NEEDS_MORE = r"://|^serve|--task |--jvm-option|work-stealing|pods|^validate|^check checkout\.yaml"
QUICKER = {"engine": ["--engine", "sim"], "confirm": ["--confirm", "none"]}


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands_in(page) and page.name != "tutorial.md"],  # It has a test.
    ids=lambda page: page.name,
)
def test_example_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.setattr("harness.report.publish.publish", lambda evidence, folder: None)
    monkeypatch.chdir(tmp_path)
    for folder in ("decisions", "src/main/resources"):
        shutil.copytree(SHOP / folder, folder)
        shutil.copytree(SHOP / folder, f"examples/shop/{folder}")
    shutil.copy(ROOT / "tests/importers/logs/samples/jmeter.jtl", "results.jtl")
    for text in blocks(page, "yaml"):
        if named := re.match(r"# (\S+\.yaml)\n", text):
            Path(named[1]).write_text(text, encoding="utf-8")
    for name, *words in commands_in(page):
        given = main.get_command(click.Context(main), name).make_context(name, list(words)).params
        if not re.search(NEEDS_MORE, " ".join([name, *words])):
            quicker = next((QUICKER[key] for key in ("confirm", "engine") if key in given), [])
            done = CliRunner().invoke(main, [name, *words, *quicker], catch_exceptions=False)
            assert done.exit_code in (0, 1, 3) and done.stdout, (name, words, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    def exists(name, anchor):
        path = page.parent / name if name else page
        if not (anchor and path.exists()):
            return path.exists()
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
        return anchor in {
            re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
        }

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not exists(*link)] == []
