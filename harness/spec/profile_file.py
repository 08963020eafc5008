"""Reads a profile from a file, a built-in name or a mapping, and reports all its problems."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import ValidationError

from harness.errors import InputError
from harness.spec import steps
from harness.spec.builtin import builtin_profiles
from harness.spec.consistency import Problem, inconsistencies
from harness.spec.fields import key_spelling, suggest
from harness.spec.problems import problems_in, show_path, unknown_key
from harness.spec.profile import Profile, Source, Trace
from harness.spec.slo import Slo, TaskSlo
from harness.spec.yaml_nodes import compose, read_text

ProfileLike = Profile | str | os.PathLike[str] | Mapping[str, Any]
# Given an entry with a `spring` key and the profile's folder, the keys that the entry stands for.
Binder = Callable[[Literal["pool", "resource"], Mapping[str, Any], Path], dict[str, str]]
_MOST_PROBLEMS_SHOWN = 20


def profiles_under(folder: Path) -> list[Path]:
    """The YAML files at any depth, but for hidden ones and the copies in result folders."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in (".yaml", ".yml")
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not (path.name == "profile.yaml" and path.with_name("manifest.json").exists())
    ]


def load_profile(
    profile: ProfileLike, bind: Binder | None = None, *, needs_steps: bool = True
) -> Profile:
    """It needs no `steps` if the tasks are the user's own code, or requests to a service."""
    if isinstance(profile, Profile):
        return profile
    if isinstance(profile, Mapping):
        try:
            text = yaml.safe_dump(dict(profile), sort_keys=False)
        except yaml.YAMLError:
            raise InputError("profile: use only text, numbers, lists and dicts.") from None
        return parse_profile(text, bind=bind, needs_steps=needs_steps)
    argument = os.fspath(profile)
    path = locate_profile(argument)
    return parse_profile(read_text(path), argument, path, bind, needs_steps=needs_steps)


def locate_profile(argument: str) -> Path:
    builtins = builtin_profiles()
    if argument.lower() in builtins and not Path(argument).is_file():
        return builtins[argument.lower()]
    if not os.path.exists(argument):  # noqa: PTH110 (Path.exists raises on an over-long name)
        raise InputError(
            f"{argument}: no such file or built-in profile. {suggest(argument, builtins)}"
        )
    return Path(argument)


def parse_profile(
    text: str,
    argument: str = "profile",
    path: Path = Path("profile"),
    bind: Binder | None = None,
    *,
    needs_steps: bool = True,
) -> Profile:
    """`argument` names the profile in messages; the files that it names are found from `path`."""
    documents = compose(text, argument)
    if len(documents) != 1 or not isinstance(documents[0], yaml.MappingNode):
        line = documents[-1].start_mark.line + 1 if documents else 1
        raise InputError(
            f"{argument}:{line}: a profile is one YAML mapping, with `arrivals:` and `steps:`. "
            "`poolproof profiles steady` prints one to start from."
        )
    reader = _Reader()
    data = reader.read(documents[0], ())
    if unbound := list(_resolve_bindings(data, path.parent, bind) if bind else ()):
        reader.problems += unbound
        raise InputError(reader.describe(argument))
    try:
        profile = Profile.model_validate(data)
        reader.problems += [] if reader.problems else inconsistencies(profile, needs_steps)
    except ValidationError as error:
        reader.problems += problems_in(error, Profile)
    if reader.problems:
        raise InputError(reader.describe(argument))
    trace = None if profile.replay is None else _read_trace(path.parent / profile.replay)
    return profile.with_source(Source(path.stem, argument, data, path.parent, trace))


def _resolve_bindings(data: dict[str, Any], folder: Path, bind: Binder) -> Iterator[Problem]:
    """Puts numbers in place of each `spring` key, so that a result stores what was judged."""
    entries: dict[steps.Path, Any] = {("pool",): data.get("pool")}
    for section in ("pools", "resources"):
        if isinstance(named := data.get(section), dict):
            entries |= {(section, name): entry for name, entry in named.items()}
    for place, entry in entries.items():
        if not isinstance(entry, dict) or not isinstance(entry.get("spring"), str):
            continue
        if twice := entry.keys() & {"sizes", "size"}:
            yield (*place, min(twice)), "`spring` already gives this. Remove one of the two."
            continue
        try:
            found = bind("resource" if place[0] == "resources" else "pool", entry, folder)
        except InputError as error:
            yield (*place, "spring"), str(error)
        else:
            entry.update(found | entry, read_from=entry["spring"])
            del entry["spring"]


def _read_trace(path: Path) -> Trace:
    from harness.spec.replay import read_replay  # Its CSV library is slow to import.

    return Trace(*read_replay(path))


class _Reader:
    """Turns YAML nodes into plain data, noting each value's line.

    Scalars stay text, since YAML's own typing reads `no` as false and `10:50` as 650.
    """

    def __init__(self) -> None:
        self.lines: dict[steps.Path, int] = {(): 1}
        self.problems: list[Problem] = []

    def read(self, node: yaml.Node, path: steps.Path) -> Any:
        self.lines.setdefault(path, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.read(item, (*path, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, path)
        return node.value

    def _read_mapping(self, node: yaml.MappingNode, path: steps.Path) -> dict[str, Any]:
        found: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key_node, value in node.value:
            key = key_spelling(key_node.value) if isinstance(key_node, yaml.ScalarNode) else "?"
            place = (*path, key)
            first_line = self.lines.get(place)
            self.lines[place] = key_node.start_mark.line + 1
            if key == "<<" and isinstance(value, yaml.MappingNode):
                merged |= self._read_mapping(value, path)
            elif key in found:
                self.problems.append((place, f"repeats the key on line {first_line}. Keep one."))
            elif _is_slo(path) and not (Slo if path == ("slo",) else TaskSlo).has_key(key):
                self.problems.append((place, unknown_key(place, Profile)))
            else:
                found[key] = self.read(value, place)
        return merged | found

    def describe(self, argument: str) -> str:
        placed = sorted((self._line(path), show_path(path), text) for path, text in self.problems)
        lines = [f"{argument}:{line}: {place}: {text}" for line, place, text in placed]
        if len(lines) == 1:
            return lines[0]
        return "\n  ".join([f"{len(lines)} problems", *lines[:_MOST_PROBLEMS_SHOWN]])

    def _line(self, path: steps.Path) -> int:
        while path not in self.lines:
            path = path[:-1]
        return self.lines[path]


def _is_slo(path: steps.Path) -> bool:
    return path[-1:] == ("slo",) and path[0] not in ("pools", "resources")
