"""Which files and documents count, in which order, for a set of profiles."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness.errors import InputError
from harness.importers.spring import expressions
from harness.importers.spring.config import Config, Environment, Unresolved
from harness.importers.spring.documents import Document, Entry, read_documents
from harness.importers.spring.keys import printable
from harness.importers.spring.model import Finding

MAX_PROFILES = 50
MAX_FILES = 100

_EXTENSIONS = (".yaml", ".yml", ".properties")  # Weakest first.
_LOCAL_IMPORT = re.compile(r"(optional:)?(?:classpath:/*|file:)?([^:*\0]+\.(?:ya?ml|properties))")


@dataclass(frozen=True)
class Loaded:
    config: Config
    files: list[Path]
    profiles: list[str]
    other_profiles: list[str]  # Those with a document or file of their own that are not active.
    findings: list[Finding]
    circular_import: str | None = None  # Where a file imports one that led to it.


def load(path: Path, profile: str | None, variables: Mapping[str, str]) -> Loaded:
    """Read `path` and what Boot would read with it. `profile` may list several, with commas."""
    return _Loader(path, Environment(variables)).load(_split(profile or ""))


class _Loader:
    def __init__(self, path: Path, environment: Environment) -> None:
        self._environment = environment
        self._read = cache(read_documents)
        self._findings: list[Finding] = []
        self._offered: set[str] = set()
        self._unresolved_profile: str | None = None
        self._circular_import: str | None = None
        self._read(path)  # The file that was named fails first, and under its own name.
        self._path = path
        self._folders = [path.parent, path.parent / "config"]
        self._beside = cache(_config_files)
        self._stem, self._implied = path.stem, []
        base, _, own_profile = path.stem.partition("-")
        if base == "application" and own_profile and self._variants(path.parent, base):
            # Boot never reads application-prod.yml without the application.yml beside it.
            self._stem, self._implied = base, [own_profile]

    def load(self, asked: list[str]) -> Loaded:
        profiles = self._choose_profiles([*asked, *self._implied])
        documents = self._documents(profiles)
        # Before Boot 2.4, a profile's own documents could include further profiles.
        while (
            more := self._expand([*profiles, *self._includes(documents)], documents)
        ) != profiles:
            profiles = more
            documents = self._documents(profiles)
        for folder in self._folders:
            stems = (file.stem for file in self._beside(folder))
            self._offered.update(
                stem.removeprefix(f"{self._stem}-")
                for stem in stems
                if stem.startswith(f"{self._stem}-")
            )
        self._review_profiles(asked, documents)
        findings = [finding for each in documents for finding in each.findings] + self._findings
        return Loaded(
            Config(documents, self._environment),
            list(dict.fromkeys([*(each.path for each in documents), self._path])),
            [printable(name) for name in profiles],
            sorted(map(printable, self._offered.difference(profiles))),
            list(dict.fromkeys(findings)),
            self._circular_import,
        )

    def _choose_profiles(self, asked: list[str]) -> list[str]:
        documents = self._documents(None)
        config = Config(documents, self._environment)
        active = asked or self._profile_names(config, "spring.profiles.active")
        chosen = [*self._includes(documents), *active]
        default = chosen or self._profile_names(config, "spring.profiles.default") or ["default"]
        return self._expand(default, documents)

    def _includes(self, documents: list[Document]) -> list[str]:
        config = Config(documents, self._environment)
        return self._profile_names(config, "spring.profiles.include")

    def _expand(self, names: list[str], documents: list[Document]) -> list[str]:
        """The profiles once each, a group followed by its members."""
        config = Config(documents, self._environment)
        expanded: list[str] = []
        pending = names[::-1]
        while pending:
            if (name := pending.pop()) not in expanded:
                expanded.append(name)
                pending += self._profile_names(config, f"spring.profiles.group.{name}")[::-1]
            if len(expanded) > MAX_PROFILES:
                raise InputError(f"{self._path}: activate at most {MAX_PROFILES} profiles.")
        return expanded

    def _profile_names(self, config: Config, key: str) -> list[str]:
        names = []
        for entry in config.items(key):
            try:
                names += _split(config.resolve(entry)[0])
            except Unresolved as reason:
                self._unresolved_profile = f"{entry.origin}: {entry.key} {reason}"
        return names

    def _review_profiles(self, asked: list[str], documents: list[Document]) -> None:
        if self._unresolved_profile and self._offered and not asked:
            message = f"{self._unresolved_profile}. Name the profile with --spring-profile."
            self._findings.append(Finding("unknown", message))
        config = Config(documents, self._environment)
        for name in asked:
            if name not in self._offered and not config.items(f"spring.profiles.group.{name}"):
                message = f"No document or file is for the profile {printable(name)}: is it a typo?"
                self._findings.append(Finding("warning", message))

    def _documents(self, profiles: list[str] | None) -> list[Document]:
        """Those that count, weakest first. With None, only those that count for every profile."""
        files = [
            file
            for stem in _stems(self._stem, profiles)
            for folder in self._folders
            for file in self._variants(folder, stem)
        ]
        if self._path not in files and not self._implied:  # Its extension is not one of Boot's.
            files.insert(0, self._path)
        return list(self._with_imports(files, profiles, set()))

    def _with_imports(
        self,
        files: Iterable[Path],
        profiles: list[str] | None,
        seen: set[Path],
        trail: tuple[Path, ...] = (),
    ) -> Iterator[Document]:
        for file in files:
            if file.resolve() in seen:
                continue
            seen.add(file.resolve())
            if len(seen) > MAX_FILES:
                raise InputError(f"{file}: import at most {MAX_FILES} files.")
            for document in self._read(file):
                config = Config([document], self._environment)
                if self._applies(config, profiles):
                    yield document
                    imported = self._imports(config, file.parent, profiles)
                    led_here = (*trail, file.resolve())
                    if any(each.resolve() in led_here for each in imported):
                        self._circular_import = config.items("spring.config.import")[0].origin
                    yield from self._with_imports(imported, profiles, seen, led_here)

    def _applies(self, document: Config, profiles: list[str] | None) -> bool:
        for entry in document.items("spring.config.activate.on-cloud-platform"):
            platform = document.environment.get("spring.main.cloud-platform")
            if (platform.text if platform else "none").lower() != entry.text.lower():
                message = (
                    f"{entry.origin}: this document is for a cloud platform and was left out. "
                    "Set SPRING_MAIN_CLOUDPLATFORM to include it."
                )
                self._findings.append(Finding("warning", message))
                return False
        entries = document.items("spring.config.activate.on-profile")
        entries = [each for each in entries or document.items("spring.profiles") if each.text]
        verdicts = [self._matches(document, entry, profiles or []) for entry in entries]
        return not entries or (profiles is not None and any(verdicts))

    def _matches(self, document: Config, entry: Entry, profiles: list[str]) -> bool:
        try:
            conditions = _split(document.resolve(entry)[0])
            verdicts = [expressions.matches(condition, profiles) for condition in conditions]
        except Unresolved as reason:
            message = f"{entry.origin}: {entry.key} {reason}, so its document was left out."
            self._findings.append(Finding("warning", message))
            return False
        except ValueError:
            raise InputError(
                f"{entry.origin}: {entry.key} is not a profile expression. Write it like "
                "`prod`, `!dev` or `(eu | us) & prod`, with brackets where & and | mix."
            ) from None
        self._offered.update(expressions.names_in(" ".join(conditions)))
        return any(verdicts)

    def _imports(self, document: Config, folder: Path, profiles: list[str] | None) -> list[Path]:
        files: list[Path] = []
        for entry in document.items("spring.config.import"):
            try:
                locations = _split(document.resolve(entry)[0])
            except Unresolved:
                locations = [""]
            for location in locations:
                local = _LOCAL_IMPORT.fullmatch(location)
                root = self._path.parent if "classpath:" in location else folder
                found = self._imported(root / local[2], profiles) if local else []
                files += found
                if not found and not (local and local[1]):
                    message = (
                        f"{entry.origin}: imports configuration that is not a file at hand. "
                        "Pool settings made there are not seen."
                    )
                    self._findings.append(Finding("warning", message))
        return files

    def _imported(self, path: Path, profiles: list[str] | None) -> list[Path]:
        variants = (self._variants(path.parent, stem) for stem in _stems(path.stem, profiles))
        return [file for files in variants for file in files if file.suffix == path.suffix]

    def _variants(self, folder: Path, stem: str) -> list[Path]:
        return [file for file in self._beside(folder) if file.stem == stem]


def _config_files(folder: Path) -> list[Path]:
    """Weakest first. Names from the configuration are matched to these, never opened as given."""
    try:
        files = [file for file in folder.iterdir() if file.suffix.lower() in _EXTENSIONS]
    except (OSError, ValueError):
        return []
    return sorted(files, key=lambda file: _EXTENSIONS.index(file.suffix.lower()))


def _stems(stem: str, profiles: list[str] | None) -> list[str]:
    return [stem, *(f"{stem}-{profile}" for profile in profiles or [])]


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
