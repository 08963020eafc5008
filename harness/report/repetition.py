"""How to get a result again."""

import math
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile
from pathlib import PureWindowsPath
from typing import Any

import yaml

from harness.report.blocks import Block, Listing, Paragraph
from harness.report.text import without_folders
from harness.results.model import Manifest
from harness.wording.phrases import listed

_ABSOLUTE = re.compile(r"/|[A-Za-z]:[\\/]|\\\\")
_OF_URLS, _OF_FILES = ("--url", "--ready", "--metrics"), ("--spring", "--classpath")
_KEYS_OF_FILES = ("replay", "read_from")
_PLAIN = re.compile(r"true|false|(0|[1-9][0-9]{0,9})(\.[0-9]{0,3}[1-9])?")


def repetition(manifest: Manifest, *, with_profile: bool) -> Iterator[Block]:
    given = shlex.split(manifest.command)
    before = dict(enumerate(given, 1))
    words = [w if before.get(at) in _OF_URLS else _travelling(w) for at, w in enumerate(given)]
    if with_profile:
        yield from _with_profile(manifest, words)
    else:
        yield Listing(shlex.join(words), "sh")
    software = ", ".join(
        f"{name.replace('_', ' ')} {without_folders(value)}"
        for name, value in (manifest.versions | manifest.engine_facts).items()
        if value
    )
    machine = "{system} {architecture}, {cpus} cores, {memory_gib} GiB".format_map(
        defaultdict(lambda: "?", manifest.machine)
    )
    yield Paragraph(
        f"Run on {manifest.created[:10]} with seed {manifest.seed}, on {machine} ({software}). "
        "The result folder has a copy of the profile, and every figure in summary.csv and runs.csv."
    )


def _with_profile(manifest: Manifest, words: list[str]) -> Iterator[Block]:
    """The command names the profile as the page saves it, so that it runs in an empty folder."""
    place = len([*takewhile(lambda word: not word.startswith("--"), words)]) - 1
    path = PureWindowsPath(words[place])  # It splits at either kind of slash.
    yield Listing(shlex.join([*words[:place], path.name, *words[place + 1 :]]), "sh")
    files = [word for option, word in pairwise(words) if option in _OF_FILES]
    profile = _portable(manifest.profile, files)
    text = yaml.safe_dump(
        profile, sort_keys=False, allow_unicode=True, default_flow_style=None, width=math.inf
    )
    if path.suffix:
        yield Listing(text, "yaml", f"The profile: save it as {path.name}", path.name)
    else:
        yield Listing(text, "yaml", f"The profile, {path.name}", f"{path.name}.yaml")
    if files:
        yield Paragraph(f"It also needs {listed([*dict.fromkeys(files)])}.")


def _portable(value: Any, files: list[str], key: object = None) -> Any:
    """A copy that names no folder of this machine. The files that it reads are added to `files`."""
    if isinstance(value, dict):
        return {name: _portable(each, files, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_portable(each, files) for each in value]
    if key in _KEYS_OF_FILES and isinstance(value, str):
        value = _travelling(value)
        files += [value] * (key == "replay")  # What a binding led to is in the profile by now.
    elif isinstance(value, str) and _PLAIN.fullmatch(value):
        return yaml.safe_load(value)  # Stored as text, it would be written in quotes.
    return value


def _travelling(word: str) -> str:
    return PureWindowsPath(word).name if _ABSOLUTE.match(word) else without_folders(word)
