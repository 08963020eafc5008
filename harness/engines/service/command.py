"""The user's command, as words with placeholders. No shell ever sees it."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from harness.errors import InputError, quote

_PLACEHOLDER = re.compile(r"(?<!\$)\{([A-Za-z_][\w.-]*)\}")  # `${...}` is Spring's or a script's.
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_OPERATOR = re.compile(r"&&?|\|\|?|;|[12]?>>?.*|<")
_EXAMPLE = "as in 'java -jar shop.jar'"


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...] = field(repr=False)
    env: Mapping[str, str] = field(repr=False)  # From `NAME=value` before the program.

    @classmethod
    def parse(cls, given: str | Sequence[str]) -> Self:
        words = _split(given) if isinstance(given, str) else list(map(str, given))
        env = {}
        while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
            env[assignment[1]] = assignment[2]
            del words[0]
        if not words:
            raise InputError(f"--service names no program. Give its command, {_EXAMPLE}.")
        if not shutil.which(words[0], path=env.get("PATH")):
            raise InputError(
                f"--service: there is no program {quote(words[0])} that can be run. "
                "Correct its name or its path."
            )
        return cls(tuple(words), env)

    @property
    def placeholders(self) -> set[str]:
        return placeholders(" ".join([*self.words, *self.env.values()]))

    def filled(self, values: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
        program, *arguments = (fill(word, values) for word in self.words)
        env = {name: fill(value, values) for name, value in self.env.items()}
        # Windows finds `mvn.cmd` only by its whole name.
        return [shutil.which(program, path=env.get("PATH")) or program, *arguments], env

    @property
    def text(self) -> str:
        assignments = [f"{name}={shlex.quote(value)}" for name, value in self.env.items()]
        return " ".join([*assignments, *map(_shown, self.words)])


def placeholders(text: str) -> set[str]:
    return set(_PLACEHOLDER.findall(text))


def fill(text: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def _shown(word: str) -> str:
    return word if re.fullmatch(r"[\w{}@%+=:,./-]+", word) else shlex.quote(word)


def _split(text: str) -> list[str]:
    try:
        words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError:
        raise InputError("--service has a quote that is not closed. Close it.") from None
    if any(map(_OPERATOR.fullmatch, words)):
        raise InputError(
            "--service is run with no shell, so it cannot use &&, |, ; or >. Give one command, "
            f"{_EXAMPLE}, or a script. Its output is kept in any case."
        )
    return words
