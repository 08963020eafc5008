"""Reads the examples out of the manual."""

import re

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    fenced = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [code for language, code in fenced if language in languages]


def lines_in(page):
    for code in blocks(page, "sh", "bash", "console"):
        yield from code.replace("\\\n", " ").splitlines()
