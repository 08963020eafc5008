"""How to get a result again."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

import yaml

from harness.report.blocks import Block, Listing, Paragraph
from harness.report.text import without_folders
from harness.results.model import Manifest
from harness.wording.phrases import listed

_ABSOLUTE = re.compile(r"/|[A-Za-z]:[\\/]|\\\\")
_KEYS_OF_FILES = ("replay", "read_from")
_PLAIN = re.compile(r"true|false|(0|[1-9][0-9]{0,9})(\.[0-9]{0,3}[1-9])?")


def repetition(manifest: Manifest, *, with_profile: bool) -> Iterator[Block]:
    words = [_travelling(word) for word in shlex.split(manifest.command)]
    yield Listing(shlex.join(words), "sh")
    if with_profile:
        yield from _profile(manifest, [*takewhile(lambda word: word[:2] != "--", words)][-1])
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


def _profile(manifest: Manifest, argument: str) -> Iterator[Block]:
    files: list[str] = []
    profile = _portable(manifest.profile, files)
    text = yaml.safe_dump(profile, sort_keys=False, allow_unicode=True, default_flow_style=None)
    if (path := PurePosixPath(argument)).suffix:
        yield Listing(text, "yaml", f"The profile: save it as {argument}", path.name)
    else:
        yield Listing(text, "yaml", f"The profile, {argument}", f"{path.name}.yaml")
    if files:
        yield Paragraph(f"The profile also reads {listed([*dict.fromkeys(files)])}.")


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
