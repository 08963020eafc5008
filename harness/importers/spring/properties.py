"""Spring properties that set a pool, as lines to paste or as a child process's environment."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from harness.errors import InputError
from harness.importers.spring.environment import JSON_VARIABLE, json_document
from harness.importers.spring.keys import Key, canonical, elements, variable_name


@dataclass(frozen=True)
class Properties:
    prefix: str
    values: dict[str, str]  # By key, spelled as the user's files spell it.
    unset: dict[str, object]  # The wanted fields, such as `policy`, that no key can set.
    is_new: bool = False  # The prefix is made up: Java code has yet to read it.
    affects: tuple[str, ...] = ()  # Other pools that change too, as virtual threads are switched.
    # The rest of the list that the pool stands in, since Boot takes a list from one source.
    list_mates: dict[str, str] = field(default_factory=dict, repr=False)  # May hold secrets.


def as_yaml(sets: Iterable[Properties]) -> str:
    """One nested block for application.yml."""
    merged = _merged(sets)
    tree: dict[str, Any] = {}
    spellings: dict[Key, str] = {}
    for key, text in merged.items():
        names = elements(key)
        *parents, last = (
            spellings.setdefault(canonical(".".join(names[: at + 1])), name)
            for at, name in enumerate(names)
        )
        branch = tree
        for name in parents:
            branch = branch.setdefault(name, {})
        branch[last] = json.loads(text) if _is_literal(text) else text
    block = yaml.safe_dump(tree, sort_keys=False, allow_unicode=True).rstrip() if tree else ""
    if any("[" in key for key in merged):
        return f"# [N] is an item of your list, counted from 0. Edit it in place.\n{block}"
    return block


def as_environment(
    sets: Iterable[Properties], inherited: Mapping[str, str] = os.environ
) -> dict[str, str]:
    """The variables to lay over `inherited`. They may hold its secrets, so never store them.

    Each key gets its usual variable. SPRING_APPLICATION_JSON repeats them all, because it keeps
    a key's exact spelling and beats any other variable that the child inherits.
    """
    sets = list(sets)
    merged = _merged(sets)
    entries = json_document(inherited).entries.values()
    kept = {entry.key: entry.text for entry in entries}
    for each in sets:
        kept |= each.list_mates
    by_name = {canonical(key): (key, text) for key, text in (kept | merged).items()}
    variables = {variable_name(key): text for key, text in merged.items() if "[" not in key}
    return variables | {JSON_VARIABLE: json.dumps(dict(by_name.values()))}


def _merged(sets: Iterable[Properties]) -> dict[str, str]:
    merged: dict[Key, tuple[str, str]] = {}
    for each in sets:
        for key, text in each.values.items():
            if (earlier := merged.setdefault(canonical(key), (key, text))[1]) != text:
                raise InputError(
                    f"{key} would be both {earlier} and {text}. Bind each pool to its own prefix."
                )
    return dict(merged.values())


def _is_literal(text: str) -> bool:
    return text in ("true", "false") or text.removeprefix("-").isdecimal()
