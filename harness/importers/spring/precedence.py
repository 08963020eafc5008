"""Which documents count, in which order, once the profiles are chosen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import InputError
from harness.importers.spring import environment, expressions, locations
from harness.importers.spring.config import Config
from harness.importers.spring.documents import Document, Doubt, Entry, read_documents
from harness.importers.spring.imports import (
    IMPORT,
    OLD_ON_PROFILE,
    ON_PLATFORM,
    ON_PROFILE,
    Node,
    Tree,
)
from harness.importers.spring.keys import printable, split_list, squash
from harness.importers.spring.model import Finding, Level
from harness.importers.spring.placeholders import Unresolved

MAX_PROFILES = 50

_ACTIVE, _DEFAULT, _INCLUDE, _GROUP = (
    f"spring.profiles.{name}" for name in ("active", "default", "include", "group")
)
_APPLIED_ANYWAY = (
    "applies this key whatever its document's condition, and before 3.5 refuses to start"
)
_DEPENDS_ON_RELEASE = (
    "Boot 3 and Boot 4 rank these imports differently, and so would take different values. "
    "Import them from application.yml instead."
)
_Given = list[tuple[str, str]]  # Locations, each with its origin.
_BESIDE_A_CONDITION: dict[str, tuple[Level, str]] = {
    _INCLUDE: ("error", "refuses to start with this key in a document with a condition"),
    **dict.fromkeys((_ACTIVE, _DEFAULT, _GROUP), ("warning", _APPLIED_ANYWAY)),
}


@dataclass(frozen=True)
class Loaded:
    config: Config
    files: list[Path] = field(default_factory=list)  # Weakest first.
    profiles: list[str] = field(default_factory=list)
    other_profiles: list[str] = field(default_factory=list)  # With a document, but not active.
    findings: list[Finding] = field(default_factory=list)
    circle: Finding | None = None  # An import of a file that led to it.


def load(path: Path, profile: str | None, variables: Mapping[str, str]) -> Loaded:
    """Read `path` and what Boot would read with it. `profile` may list several, with commas."""
    overrides = environment.overrides(variables)
    imports = _given(overrides, IMPORT)
    # Boot 4 imports the environment's locations as one list, and Boot 3 each on its own.
    joined = [(",".join(text for text, _ in imports), origin) for _, origin in imports[:1]]
    loaded = _load(path, profile, overrides, joined)
    if len(imports) > 1 and _outcome(loaded) != _outcome(_load(path, profile, overrides, imports)):
        loaded.findings.append(Finding("unknown", f"{imports[0][1]}: {_DEPENDS_ON_RELEASE}"))
    return loaded


def _outcome(loaded: Loaded) -> object:
    return loaded.profiles, {key: entry.text for key, entry in loaded.config.entries.items()}


def _load(path: Path, profile: str | None, overrides: list[Document], imports: _Given) -> Loaded:
    layout, implied = _layout(path)
    starts = [*_starts(overrides, imports), *_if_unusual(path, layout, implied)]
    tree = Tree(layout, overrides, starts)
    tree.walk()
    platform = _Profiles(tree, overrides).strongest("spring.main.cloud-platform")
    tree.platform = squash(platform[0]) if platform else "none"
    tree.walk()
    chooser = _Profiles(tree, overrides)
    profiles = tree.profiles = chooser.choose([*split_list(profile or ""), *implied])
    tree.walk()

    active = [node for node in tree if tree.counts(node)]
    documents = [_as_known(node) for node in active]
    offered = tree.offered.union(*(expressions.names_in(" ".join(n.conditions)) for n in tree))
    findings = [*chooser.findings, *tree.findings, *filter(None, [tree.circle])]
    findings += [each for node in tree if not node.doubt for each in _review(node, tree)]
    advice = "Is it a typo, or kept elsewhere? Pool settings made there are not seen."
    findings += [
        Finding("warning", f"No file was found for the profile {printable(name)}. {advice}")
        for name in profiles
        if name not in {*offered, *chooser.groups, "default"}
    ]
    files = [node.trail[-1] for node in reversed(active) if node.trail and not node.doubt]
    if path.resolve() not in map(Path.resolve, files):
        files.insert(0, path)
    return Loaded(
        Config([*overrides, *documents]),
        list(dict.fromkeys(files)),
        [printable(name) for name in profiles],
        sorted(map(printable, offered.difference(profiles))),
        list(dict.fromkeys(findings)),
        tree.circle,
    )


def _as_known(node: Node) -> Document:
    if not node.doubt:
        return node.document
    reason = f"depends on the active profile, and {node.doubt}"
    return node.document.doubted(Doubt(reason, "Name the profile with --spring-profile."))


def _layout(path: Path) -> tuple[locations.Layout, list[str]]:
    """Boot never reads application-prod.yml without the application.yml beside it."""
    base, _, profile = path.stem.partition("-")
    mains = (path.parent / f"application{each}" for each in locations.EXTENSIONS)
    if base == "application" and profile and locations.files_among(mains):
        return locations.Layout.around(path, base), [profile]
    return locations.Layout.around(path, path.stem), []


def _given(overrides: list[Document], key: str) -> _Given:
    entries = next(filter(None, (each.items(key) for each in overrides)), [])
    return [(text, entry.origin) for entry in entries for text in split_list(entry.text)]


def _starts(overrides: list[Document], imports: _Given) -> list[Document]:
    """Documents that import Boot's locations, strongest first."""
    texts = [(each, "Boot") for each in locations.DEFAULT_LOCATIONS]
    texts += [*_given(overrides, "spring.config.additional-location"), *imports]
    starts = []
    for text, origin in reversed(texts):
        starts.append(Document(origin))
        starts[-1].add(IMPORT, text)
    return starts


def _if_unusual(path: Path, layout: locations.Layout, implied: list[str]) -> list[Document]:
    """The named file, if Boot would not find it by itself. If it cannot be read, this says why."""
    groups = (locations.parse_group(each, layout, None) for each in locations.DEFAULT_LOCATIONS)
    usual = (found.file for group in groups for found in locations.files_at(group, implied))
    if path.resolve() in map(Path.resolve, usual):
        return []
    extension = ".properties" if ".properties" in path.name.lower() else ".yml"
    return read_documents(path, extension)[::-1]


class _Profiles:
    """Chosen from the documents that were read before any profile was known."""

    def __init__(self, tree: Tree, overrides: list[Document]) -> None:
        self._tree = tree
        self._documents = [*overrides, *(node.document for node in tree)]
        self.groups: set[str] = set()
        self.findings = [
            Finding(level, f"{entry.origin}: Boot {fault}. Move {key} to a document without one.")
            for node in tree
            if not tree.counts(node)
            for key, (level, fault) in _BESIDE_A_CONDITION.items()
            for entry in node.document.below(key)[:1]
        ]

    def choose(self, asked: list[str]) -> list[str]:
        """The profiles once each, a group followed by its members."""
        included = [name for each in self._documents for name in self._names(each.items(_INCLUDE))]
        chosen = [*included, *(asked or self.strongest(_ACTIVE))]
        if not chosen:
            has_default = any(each.items(_DEFAULT) for each in self._documents)
            chosen = self.strongest(_DEFAULT) if has_default else ["default"]
        profiles: list[str] = []
        pending = chosen[::-1]
        while pending:
            if (name := pending.pop()) not in profiles:
                profiles.append(name)
                members = self.strongest(f"{_GROUP}.{name}")
                self.groups.update([name] if members else [])
                pending += members[::-1]
            if len(profiles) > MAX_PROFILES:
                raise InputError(f"Activate at most {MAX_PROFILES} Spring profiles.")
        if asked:  # The user has said which profiles count.
            self._tree.doubt = ""
        elif self._tree.doubt:
            profiles = [name for name in profiles if name != "default"]
        return profiles

    def strongest(self, key: str) -> list[str]:
        return self._names(next(filter(None, (each.items(key) for each in self._documents)), []))

    def _names(self, entries: list[Entry]) -> list[str]:
        names = []
        for entry in entries:
            try:
                names += self._tree.names([entry])
            except Unresolved as reason:
                self._tree.doubt = f"{entry.key} ({entry.origin}) {reason}"
        return names


def _review(node: Node, tree: Tree) -> Iterator[Finding]:
    document, counts = node.document, tree.counts(node)
    yield from document.findings + (node.if_it_counts if counts else [])
    for entry in document.items(OLD_ON_PROFILE)[:1]:
        message = f"Boot 3 refuses to start with {OLD_ON_PROFILE}. Write {ON_PROFILE}."
        yield Finding("warning", f"{entry.origin}: {message} It is read here as Boot 2.7 reads it.")
    for key in (_ACTIVE, _DEFAULT, _INCLUDE, _GROUP) if node.profile else ():
        for entry in document.below(key)[:1]:
            refused = key != _GROUP
            fix = f"In the main file, write {_GROUP}.{printable(node.profile)}."
            yield Finding(
                "error" if refused else "warning",
                f"{entry.origin}: Boot {'refuses to start with' if refused else 'ignores'} {key} "
                f"in a profile's own file. {fix}",
            )
    if (platform := document.get(ON_PLATFORM)) and squash(platform.text) != tree.platform:
        message = "this document is for a cloud platform and was left out."
        yield Finding(
            "warning", f"{platform.origin}: {message} Set SPRING_MAIN_CLOUDPLATFORM to include it."
        )
    for entry, group in node.imports or [] if counts else []:
        for location in group:
            if not location.exists and (node.trail or not location.is_optional):
                finding = _unseen(location)
                yield Finding(finding.level, f"{entry.origin}: {finding.message}")


def _unseen(location: locations.Location) -> Finding:
    if not location.is_local:
        message = "imports configuration that is not a file. Pool settings made there are not seen."
        return Finding("warning", message)
    if "*" in str(location.folder.parent):
        return Finding("error", "Boot takes * only as a location's last folder. Write it in full.")
    if not location.endings:
        message = (
            "imports a file of no known format. End the location with [.properties] or [.yml]."
        )
        return Finding("warning" if location.is_optional else "unknown", message)
    if location.is_optional:
        return Finding("note", "an optional import is not here, and was left out.")
    return Finding(
        "unknown",
        "imports a file that is not here, and Boot does not start without it. "
        "Put it in place, or write optional: before it.",
    )
