"""Finds the secrets that a service is given, so that nothing stored or printed holds them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self
from urllib.parse import unquote

HIDDEN = "..."
_SHORTEST = 4  # Hiding every `1` or `on` would only spoil the log.
_NAME = r"(?:pass(?!ive)|(?<=\w)pwd|secret|token|credential|auth(?!or\b)|cookie|key(?![a-z])|dsn)"
_SECRET_NAME = re.compile(_NAME, re.IGNORECASE)
# Within any text: `password=x`, `"token": "x"`, and the `:x@` of a URL.
_NAMED_VALUE = re.compile(
    rf"""{_NAME}[\w.-]{{0,40}}(?:=|"\s*:\s*")([^\s"&;]+)|://[^\s:/@]*:([^\s/@]+)@""", re.IGNORECASE
)
_FLAGS = {"true", "false", "none", "null"}


@dataclass(frozen=True)
class Secrets:
    values: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def among(
        cls, command: Iterable[str], env: Mapping[str, str], known: Iterable[str] = ()
    ) -> Self:
        """`known` are secrets whatever they are called."""
        words = list(command)
        named = [*env.items(), *(word.partition("=")[::2] for word in words)]
        named += [
            (option, word)
            for option, word in pairwise(words)
            if re.fullmatch(r"-[^=]+", option) and not word.startswith("-")
        ]
        found = [*known, *(value for name, value in named if _SECRET_NAME.search(name))]
        found += [value for text in [*words, *env.values()] for value in _inside(text)]
        parts = {part for each in found for part in (*each.splitlines(), unquote(each))}
        return cls(frozenset(p for p in parts if len(p) >= _SHORTEST and p.lower() not in _FLAGS))

    def hide(self, text: str) -> str:
        for value in sorted(self.values, key=len, reverse=True):
            text = text.replace(value, HIDDEN)
        return text


def _inside(text: str) -> Iterator[str]:
    return (match[1] or match[2] for match in _NAMED_VALUE.finditer(text))
