"""Documents merged under the environment, with placeholders resolved only on demand."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count, takewhile

from harness.importers.spring.documents import Document, Entry
from harness.importers.spring.keys import Key, canonical, head, printable, squash

MAX_PLACEHOLDERS = 100  # For one value, however they nest or chain.
MAX_VALUE_CHARS = 2000

_KEBAB_CASE = re.compile(r"[a-z0-9.\[\]-]+")
_BUILD_TOKEN = re.compile(r"@[\w.-]+@|\{\{")


class Unresolved(Exception):
    """A value cannot be known. The message continues a sentence that starts with its key."""


class Environment:
    """Variables by the key that they override: POOL_CORESIZE and POOL_CORE_SIZE are one."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._entries = {
            squash(name): Entry(printable(name), text, f"environment variable {printable(name)}")
            for name, text in variables.items()
        }

    def get(self, key: str) -> Entry | None:
        return self._entries.get(squash(key))


class Config:
    def __init__(self, documents: Sequence[Document], environment: Environment) -> None:
        """`documents` run from weakest to strongest."""
        self.environment = environment
        self.entries: dict[Key, Entry] = {}
        # A list is never merged: all of it comes from the strongest document that has any.
        owners = {root: each for each in documents for root in each.list_roots.values()}
        for document in documents:
            for key, entry in document.entries.items():
                if owners[document.list_roots[key]] is document:
                    self.entries[key] = entry

    def get(self, key: str) -> Entry | None:
        return self.environment.get(key) or self.entries.get(canonical(key))

    def spelling(self, key: str) -> str:
        """As the files spell the key, or else as much of its start as they have."""
        name = canonical(key)
        for length in range(len(name), 0, -1):
            if spelled := self._children.get(name[: length - 1], {}).get(name[length - 1]):
                return spelled + key.removeprefix(head(key, length))
        return key

    def below(self, prefix: str) -> list[Entry]:
        name = canonical(prefix)
        return [entry for key, entry in self.entries.items() if key[: len(name)] == name]

    def place_of(self, prefix: str) -> str:
        return next((entry.origin for entry in self.below(prefix)), prefix)

    def with_values(self, values: Mapping[str, str]) -> "Config":
        """What this would be if the keys were set so, wherever they are set now."""
        changed = Config([], Environment({}))
        written = {key: Entry(key, text, "written") for key, text in values.items()}
        changed.entries = self.entries | {canonical(key): each for key, each in written.items()}
        changed.environment._entries = self.environment._entries | {
            squash(key): entry for key, entry in written.items()
        }
        return changed

    def children(self, prefix: str) -> list[str]:
        """The keys one level below `prefix`, in full and as spelled."""
        return list(self._children.get(canonical(prefix), {}).values())

    def items(self, key: str) -> list[Entry]:
        """The entries of a list, which may also be written as one value."""
        whole = self.get(key)
        if whole:
            return [whole]
        indexed = (self.get(f"{key}[{index}]") for index in count())
        return list(filter(None, takewhile(bool, indexed)))

    def resolve(self, entry: Entry) -> tuple[str, str]:
        """An entry's text with its placeholders filled in, and where that came from."""
        expansion = _Expansion(self)
        text = expansion.expand(entry.text, (entry,))
        if _BUILD_TOKEN.search(text):
            raise Unresolved("is filled in by the build")
        if "#{" in text:
            raise Unresolved("is an expression that only the application can work out")
        return text.strip(), ", ".join([entry.origin, *dict.fromkeys(expansion.sources)])

    @cached_property
    def _children(self) -> dict[Key, dict[str, str]]:
        children: dict[Key, dict[str, str]] = defaultdict(dict)
        for key, entry in self.entries.items():
            for length in range(len(key), 0, -1):
                siblings = children[key[: length - 1]]
                if key[length - 1] in siblings:
                    break
                siblings[key[length - 1]] = head(entry.key, length)
        return children


class _Expansion:
    """The filling in of one value's `${name}` and `${name:default}`."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._placeholders = 0
        self.sources: list[str] = []

    def expand(self, text: str, trail: tuple[Entry, ...]) -> str:
        if len(text) > MAX_VALUE_CHARS:
            raise Unresolved(f"is longer than {MAX_VALUE_CHARS:,} characters")
        before, opening, rest = text.partition("${")
        end = _find_unnested(rest, "}")
        if not opening or end == len(rest):
            return text
        self._placeholders += 1
        if self._placeholders > MAX_PLACEHOLDERS:
            raise Unresolved(f"needs more than {MAX_PLACEHOLDERS} placeholders")
        return before + self._fill(rest[:end], trail) + self.expand(rest[end + 1 :], trail)

    def _fill(self, placeholder: str, trail: tuple[Entry, ...]) -> str:
        colon = _find_unnested(placeholder, ":")
        name = self.expand(placeholder[:colon], trail)
        # A name put together from other values could give those values away.
        shown = printable(name) if name == placeholder[:colon] else "a computed name"
        entry = self._look_up(name)
        if entry is None and colon == len(placeholder):
            raise Unresolved(f"needs ${{{shown}}}, which is not set")
        if entry is None:
            self.sources.append(f"as {shown} is not set")
            return self.expand(placeholder[colon + 1 :], trail)
        if entry in trail:
            circle = " -> ".join(step.key for step in (*trail, entry))
            raise Unresolved(f"has a circular placeholder ({circle})")
        self.sources.append(f"from {entry.origin}")
        return self.expand(entry.text, (*trail, entry))

    def _look_up(self, name: str) -> Entry | None:
        """Boot relaxes only a name in kebab case, so `size: ${SIZE:4}` is no circle."""
        entry = self._config.entries.get(canonical(name))
        matches = entry and (entry.key == name or _KEBAB_CASE.fullmatch(name))
        return self._config.environment.get(name) or (entry if matches else None)


def _find_unnested(text: str, wanted: str) -> int:
    """Where `wanted` first stands outside braces, or else the length of the text."""
    depth = 0
    for at, character in enumerate(text):
        if character == wanted and depth == 0:
            return at
        depth += (character == "{") - (character == "}")
    return len(text)
