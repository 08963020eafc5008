"""The tree of documents that Boot builds as it follows `spring.config.import`.

Boot walks it three times: knowing nothing, knowing the cloud platform, and knowing the profiles.
A file is read only the first time it is met, and it overrides the document that imported it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness.errors import InputError
from harness.importers.spring import expressions, placeholders
from harness.importers.spring.documents import Document, Entry, read_documents
from harness.importers.spring.keys import is_kebab_case, split_list, squash
from harness.importers.spring.locations import Layout, Location, files_at, parse_group
from harness.importers.spring.model import Finding, Level
from harness.importers.spring.placeholders import Unresolved

MAX_FILES = 100
MAX_DOCUMENTS = 1000
MAX_LOCATIONS = 1000

IMPORT = "spring.config.import"
ON_PROFILE = "spring.config.activate.on-profile"
OLD_ON_PROFILE = "spring.profiles"
ON_PLATFORM = "spring.config.activate.on-cloud-platform"


@dataclass(eq=False)
class Node:
    document: Document
    trail: tuple[Path, ...] = ()  # Its own file, last, and the files whose imports led to it.
    folder: Path | None = None  # Where its relative imports start.
    profile: str = ""  # The one that its file is named for.
    doubt: str = ""  # Why it is not known whether it counts.
    imports: list[tuple[Entry, list[Location]]] | None = None
    early: list["Node"] | None = None  # Imported before the profiles were known.
    late: list["Node"] | None = None
    if_it_counts: list[Finding] = field(default_factory=list)
    has_risen: bool = False
    conditions: list[str] = field(init=False)  # Profile expressions, of which one must hold.

    def __post_init__(self) -> None:
        self.conditions = [part for each in self.on_profile for part in split_list(each.text)]

    @property
    def on_profile(self) -> list[Entry]:
        return self.document.items(ON_PROFILE) or self.document.items(OLD_ON_PROFILE)

    def __iter__(self) -> Iterator["Node"]:
        """Strongest first."""
        for child in [*(self.late or []), *(self.early or [])]:
            yield from child
        yield self


class Tree:
    def __init__(self, layout: Layout, overrides: list[Document], starts: list[Document]) -> None:
        """`overrides`, and the documents to start from, run from strongest to weakest."""
        self._layout = layout
        self._overrides = overrides
        self._roots = [Node(each) for each in starts]
        self._read: set[Path] = set()
        self._documents = self._locations = 0
        self.platform: str | None = None
        self.profiles: list[str] | None = None
        self.doubt = ""  # Why there may be more profiles than those.
        self.offered: set[str] = set()  # The profiles that have a file.
        self.findings: list[Finding] = []
        self.circle: Finding | None = None

    def __iter__(self) -> Iterator[Node]:
        return (node for root in self._roots for node in root)

    def walk(self) -> None:
        for root in self._roots:
            self._visit(root)

    def counts(self, node: Node) -> bool:
        """By what is known so far. One that may count, counts."""
        platform = node.document.get(ON_PLATFORM)
        if platform and platform.text and squash(platform.text) != self.platform:
            return False
        if not node.conditions or self.profiles is None:
            return not node.conditions
        try:
            verdicts = [expressions.matches(each, self.profiles) for each in node.conditions]
        except ValueError:
            entry = node.on_profile[0]
            raise InputError(
                f"{entry.origin}: {entry.key} is not a profile expression. Write it like "
                "`prod`, `!dev` or `(eu | us) & prod`, with brackets where & and | mix."
            ) from None
        return any(verdicts) or bool(self.doubt)

    def names(self, entries: list[Entry], own: Node | None = None) -> list[str]:
        """The items of a list, with placeholders filled in from what has been read so far."""
        texts = (
            placeholders.resolve(each, lambda name: self._look_up(name, own)) for each in entries
        )
        return [part for text, _ in texts for part in split_list(text)]

    def _look_up(self, name: str, own: Node | None) -> Entry | None:
        """While it loads, Boot relaxes no spelling of a file's keys."""
        found = [
            each.get(name) if is_kebab_case(name) else each.exact(name) for each in self._overrides
        ]
        for node in self:
            if entry := node.document.exact(name):
                found.append(entry)
                if node is not own and not self.counts(node):
                    message = (
                        f"{entry.origin}: {entry.key} helps to choose files or profiles, so Boot "
                        "refuses it in a document with a condition. Set it in one without."
                    )
                    self.findings.append(Finding("error", message))
        return next(filter(None, found), None)

    def _visit(self, node: Node) -> None:
        if node.imports is None:
            self._bind(node)
        for child in node.early or []:
            self._visit(child)
        if not self.counts(node):
            return
        if self.profiles is not None:
            node.doubt = node.doubt or (self.doubt if node.conditions else "")
            node.late = self._rise(node)
            fresh = self._import(node)
            node.late += fresh
        elif node.early is None:
            fresh = node.early = self._import(node)
        else:
            return
        for child in fresh:
            self._visit(child)

    def _bind(self, node: Node) -> None:
        node.imports = []
        try:
            node.conditions = self.names(node.on_profile, node)
        except Unresolved as reason:
            entry = node.on_profile[0]
            node.conditions, node.doubt = [], f"{entry.key} ({entry.origin}) {reason}"
        for entry in node.document.items(IMPORT):
            try:
                texts = self.names([entry], node)
            except Unresolved as reason:
                level: Level = "warning" if entry.text.startswith("optional:") else "unknown"
                message = f"{entry.origin}: {entry.key} {reason}, so what it imports is not seen."
                node.if_it_counts.append(Finding(level, message))
                continue
            self._locations += sum(text.count(";") + 1 for text in texts)
            if self._locations > MAX_LOCATIONS:
                raise InputError(f"{entry.origin}: import at most {MAX_LOCATIONS:,} locations.")
            node.imports += [
                (entry, parse_group(each, self._layout, node.folder)) for each in texts
            ]

    @staticmethod
    def _rise(node: Node) -> list[Node]:
        """The profile files of a child's imports move up one level, above the node's own."""
        risen = []
        for child in node.early or []:
            rising = [each for each in child.late or [] if each.profile and not each.has_risen]
            child.late = [each for each in child.late or [] if each not in rising]
            risen += rising
        for each in risen:
            each.has_risen = True
        return risen

    def _import(self, node: Node) -> list[Node]:
        children = []
        for entry, group in reversed(node.imports or []):
            offered = sorted({name for location in group for name in location.profiles()})
            self.offered.update(offered)
            known = self.profiles or []
            possible = [name for name in offered if self.doubt and name not in known]
            for file, extension, profile, folder in reversed(files_at(group, [*known, *possible])):
                if file.resolve() in map(Path.resolve, node.trail) and not profile:
                    self.circle = Finding(
                        "warning",
                        f"{entry.origin}: this import leads in a circle, back to {file.name}. "
                        "Remove it: Boot reads each file only once.",
                    )
                doubt = node.doubt or (self.doubt if profile in possible else "")
                documents = reversed(self._read_once(file, extension))
                children += [
                    Node(each, (*node.trail, file), folder, profile, doubt) for each in documents
                ]
        return children

    def _read_once(self, file: Path, extension: str) -> list[Document]:
        if file.resolve() in self._read:
            return []
        self._read.add(file.resolve())
        documents = read_documents(file, extension)
        self._documents += len(documents)
        if len(self._read) > MAX_FILES or self._documents > MAX_DOCUMENTS:
            raise InputError(
                f"{file}: read at most {MAX_FILES} files, with {MAX_DOCUMENTS:,} documents in all."
            )
        return documents
