"""The filling in of a value's `${name}` and `${name:default}`."""

import re
from collections.abc import Callable

from harness.importers.spring.documents import Entry
from harness.importers.spring.keys import printable

MAX_PLACEHOLDERS = 100  # For one value, however they nest or chain.
MAX_VALUE_CHARS = 2000

_BUILD_TOKEN = re.compile(r"@[\w.-]+@|\{\{")

LookUp = Callable[[str], Entry | None]


class Unresolved(Exception):
    """A value cannot be known. The message continues a sentence that starts with its key."""

    def __init__(self, reason: str, fix: str | None = None) -> None:
        """`fix` is for where giving the value is not the easiest way out."""
        super().__init__(reason)
        self.fix = fix


def resolve(entry: Entry, look_up: LookUp) -> tuple[str, str]:
    """An entry's text with its placeholders filled in, and where that came from."""
    expansion = _Expansion(look_up)
    text = expansion.value(entry, ())
    if _BUILD_TOKEN.search(text):
        raise Unresolved("is filled in by the build")
    if "#{" in text:
        raise Unresolved("is an expression that only the application can work out")
    return text, ", ".join([entry.origin, *dict.fromkeys(expansion.sources)])


class _Expansion:
    def __init__(self, look_up: LookUp) -> None:
        self._look_up = look_up
        self._placeholders = 0
        self.sources: list[str] = []

    def value(self, entry: Entry, trail: tuple[Entry, ...]) -> str:
        if entry.doubt:
            raise Unresolved(entry.doubt.reason, entry.doubt.fix)
        if entry in trail:
            circle = " -> ".join(step.key for step in (*trail, entry))
            raise Unresolved(f"has a circular placeholder ({circle})")
        return self._expand(entry.text, (*trail, entry))

    def _expand(self, text: str, trail: tuple[Entry, ...]) -> str:
        if len(text) > MAX_VALUE_CHARS:
            raise Unresolved(f"is longer than {MAX_VALUE_CHARS:,} characters")
        before, opening, rest = text.partition("${")
        end = _find_unnested(rest, "}")
        if not opening or end == len(rest):
            return text
        self._placeholders += 1
        if self._placeholders > MAX_PLACEHOLDERS:
            raise Unresolved(f"needs more than {MAX_PLACEHOLDERS} placeholders")
        return before + self._fill(rest[:end], trail) + self._expand(rest[end + 1 :], trail)

    def _fill(self, placeholder: str, trail: tuple[Entry, ...]) -> str:
        colon = _find_unnested(placeholder, ":")
        name = self._expand(placeholder[:colon], trail)
        # A name put together from other values could give those values away.
        shown = printable(name) if name == placeholder[:colon] else "a computed name"
        entry = self._look_up(name)
        if entry is None and colon == len(placeholder):
            raise Unresolved(f"needs ${{{shown}}}, which is not set")
        if entry is None:
            self.sources.append(f"as {shown} is not set")
            return self._expand(placeholder[colon + 1 :], trail)
        self.sources.append(f"from {entry.origin}")
        return self.value(entry, trail)


def _find_unnested(text: str, wanted: str) -> int:
    """Where `wanted` first stands outside braces, or else the length of the text."""
    depth = 0
    for at, character in enumerate(text):
        if character == wanted and depth == 0:
            return at
        depth += (character == "{") - (character == "}")
    return len(text)
