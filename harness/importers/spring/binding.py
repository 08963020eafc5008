"""`FILE:PREFIX`: the place in a Spring configuration that a pool or resource is bound to."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import InputError
from harness.importers.spring.model import Finding
from harness.importers.spring.precedence import Loaded, load

Notify = Callable[[str], object]

# The last colon starts the prefix, unless it is a drive's or a path follows it.
_FILE_AND_PREFIX = re.compile(r"(?![A-Za-z]:[^:]*$)(.+):([^:/\\]*)", re.DOTALL)


@dataclass(frozen=True)
class Binding:
    file: Path
    prefix: str = ""  # Empty for the file's only pool, or for Boot's own data source.
    profiles: str | None = None  # With commas. In place of spring.profiles.active.

    @classmethod
    def parse(cls, text: str, folder: Path = Path(), profiles: str | None = None) -> "Binding":
        """From `FILE[:PREFIX]`, where a relative FILE starts from `folder`."""
        file, prefix = split_argument(text)
        return cls(folder / file, prefix, profiles)

    def load(self) -> Loaded:
        return load(self.file, self.profiles, os.environ)

    def load_without_circles(self) -> Loaded:
        loaded = self.load()
        if loaded.circle:
            raise InputError(f"{self.file}: {loaded.circle.message}")
        return loaded


def split_argument(argument: str) -> tuple[str, str]:
    match = _FILE_AND_PREFIX.fullmatch(argument)
    return (match[1], match[2].strip()) if match else (argument, "")


def settle(findings: Sequence[Finding], subject: str, if_unknown: str, notify: Notify) -> None:
    """Refuses what is wrong or unknown, and tells the rest."""
    if obstacles := [finding for finding in findings if finding.blocks]:
        lines = [f"{subject} cannot be run as it stands."]
        lines += [f"  {finding.message}" for finding in obstacles]
        if all(finding.level == "unknown" for finding in obstacles):
            lines.append(if_unknown)
        raise InputError("\n".join(lines))
    for finding in findings:
        notify(str(finding))
