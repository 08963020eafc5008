"""From a location, such as `optional:classpath:pools.yml`, to the files that Boot reads there."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

EXTENSIONS = (".yaml", ".yml", ".properties")  # Weakest first.
DEFAULT_LOCATIONS = (  # Weakest first.
    "optional:classpath:/;optional:classpath:/config/",
    "optional:file:./;optional:file:./config/;optional:file:./config/*/",
)

_LOCATION = re.compile(
    r"(?P<optional>optional:)?(?:(?P<scheme>[a-zA-Z][\w*-]+):)?(?P<path>.*?)"
    r"(?:\[(?:extension=)?\.?(?P<hint>\w+)\]|\[encoding=[\w-]+\]){0,2}",
    re.DOTALL,
)


@dataclass(frozen=True)
class Layout:
    """Where an application's files are, as far as one of them tells."""

    classpath: Path
    working_folder: Path
    name: str  # Of its files: `application`, as a rule.

    @classmethod
    def around(cls, file: Path, name: str) -> "Layout":
        whole = file.absolute().parent.resolve()
        up = 1 if whole.name == "config" else 0
        folder = _tidy(file.parent.joinpath(*[".."] * up))
        parts = whole.parts[: len(whole.parts) - up]
        if parts[-3:-2] == ("src",) and parts[-1] == "resources":
            return cls(folder, _tidy(folder / "../../.."), name)
        resources = folder / "src" / "main" / "resources"
        return cls(resources if _listing(resources) else folder, folder, name)


@dataclass(frozen=True)
class Location:
    """A file, or a folder of files with the application's name."""

    is_optional: bool
    folder: Path  # Its last part may be a *.
    stem: str
    endings: dict[str, str]  # Each ending of the file's name, and the format that it stands for.
    is_local: bool
    may_be_empty: bool
    imports_from: Path  # Where the relative imports of its files start.

    @cached_property
    def folders(self) -> list[Path]:
        if not self.is_local or "*" in str(self.folder.parent):
            return []
        if self.folder.name != "*":
            return [_tidy(self.folder)]
        return [each for each in _listing(self.folder.parent) if not each.name.startswith("..")]

    def files(self, profile: str | None = None) -> Iterator[tuple[Path, str]]:
        """Weakest first, each with its format."""
        for ending, extension in self.endings.items():
            name = f"{self.stem}{f'-{profile}' if profile else ''}{ending}"
            yield from (
                (file, extension) for file in files_among(each / name for each in self.folders)
            )

    def profiles(self) -> Iterator[str]:
        """Those that have a file here."""
        for file in (file for folder in self.folders for file in _listing(folder)):
            for ending in self.endings:
                if file.name.startswith(f"{self.stem}-") and file.name.endswith(ending):
                    yield file.name.removeprefix(f"{self.stem}-").removesuffix(ending)

    @property
    def exists(self) -> bool:
        return any(self.files()) or (self.may_be_empty and any(map(os.path.isdir, self.folders)))


def parse_group(text: str, layout: Layout, importer: Path | None) -> list[Location]:
    """Locations with `;` between them share one place in the order of profiles.

    `importer` is the folder that a relative location starts from.
    """
    optional = "optional:" if text.startswith("optional:") else ""
    parts = (part if part.startswith(optional) else optional + part for part in text.split(";"))
    return [_parse(part, layout, importer) for part in parts]


def _parse(text: str, layout: Layout, importer: Path | None) -> Location:
    match = _LOCATION.fullmatch(text)
    assert match
    scheme, path = match["scheme"], match["path"].replace("\\", "/")
    inner, slash, name = path.rpartition("/")
    if not name:
        stem, endings = layout.name, {each: each for each in EXTENSIONS}
    elif match["hint"]:
        stem, endings = name, {"": f".{match['hint']}"}
    else:
        stem, ending = Path(name).stem, Path(name).suffix
        endings = {ending: ending.lower()}
    endings = {ending: each for ending, each in endings.items() if each in EXTENSIONS}
    if scheme == "classpath":
        folder = layout.classpath / inner.lstrip("/")
    else:
        start = importer if importer and not scheme else layout.working_folder
        folder = start / re.sub(r"^/+(?=/|[A-Za-z]:)", "", inner + slash)
    return Location(
        folder=folder,
        stem=stem,
        endings=endings,
        is_optional=bool(match["optional"]),
        is_local=scheme in (None, "classpath", "file"),
        may_be_empty=not name and scheme != "classpath",
        # Boot cuts the location at its last slash. With none, `classpath:` goes too.
        imports_from=layout.working_folder if scheme and not slash else folder,
    )


class Found(NamedTuple):
    file: Path
    extension: str
    profile: str  # The one that it is named for, if any.
    imports_from: Path


def files_at(group: Sequence[Location], profiles: Sequence[str]) -> list[Found]:
    """Weakest first."""
    return [
        Found(file, extension, profile, location.imports_from)
        for profile in ["", *profiles]
        for location in group
        for file, extension in location.files(profile)
    ]


def files_among(paths: Iterable[Path]) -> list[Path]:
    """Ordinary files only. Unlike Path.is_file, this takes any name that a user can write."""
    return list(filter(os.path.isfile, paths))


def _tidy(path: Path) -> Path:
    """Without `a/..`, unless `a` is a link that leads elsewhere."""
    short = os.path.normpath(path)
    with suppress(OSError, ValueError):
        return Path(short) if path.samefile(short) else path
    return path


def _listing(folder: Path) -> list[Path]:
    with suppress(OSError, ValueError):
        return sorted(folder.iterdir(), key=str)
    return []
