"""All the documents that count, as one. Placeholders are filled in only on demand."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from harness.importers.spring import placeholders
from harness.importers.spring.documents import Document, Entry
from harness.importers.spring.environment import Variables
from harness.importers.spring.keys import Key, canonical, head, is_kebab_case, list_root


class Config:
    def __init__(self, documents: Sequence[Document] = ()) -> None:
        """`documents` run from strongest to weakest."""
        self._documents = documents
        self.entries: dict[Key, Entry] = {}  # Variables override keys, but add none to these.
        self._variables = Variables({})
        self._above_variables: set[Key] = set()
        files = [each for each in reversed(documents) if not isinstance(each, Variables)]
        # A list is never merged: all of it comes from the strongest document that has any.
        owners = {list_root(key): each for each in files for key in each.entries}
        for document in reversed(documents):
            if isinstance(document, Variables):
                self._variables, self._above_variables = document, set()
                continue
            for key, entry in document.entries.items():
                if owners[list_root(key)] is document:
                    self.entries[key] = entry
                    self._above_variables.add(key)

    def get(self, key: str) -> Entry | None:
        name = canonical(key)
        variable = None if name in self._above_variables else self._variables.get(key)
        return variable or self.entries.get(name)

    def resolve(self, entry: Entry) -> tuple[str, str]:
        """An entry's text with its placeholders filled in, and where that came from."""
        return placeholders.resolve(entry, self._look_up)

    def _look_up(self, name: str) -> Entry | None:
        """Boot relaxes only a name in kebab case, so `size: ${SIZE:4}` is no circle."""
        return self.get(name) if is_kebab_case(name) else self.exact(name)

    def exact(self, name: str) -> Entry | None:
        return next(filter(None, (each.exact(name) for each in self._documents)), None)

    def children(self, prefix: str) -> list[str]:
        """The keys one level below `prefix`, in full and as spelled."""
        return list(self._children.get(canonical(prefix), {}).values())

    def below(self, prefix: str) -> list[Entry]:
        name = canonical(prefix)
        return [entry for key, entry in self.entries.items() if key[: len(name)] == name]

    def spelling(self, key: str) -> str:
        """As the files spell the key, or else as much of its start as they have."""
        name = canonical(key)
        for length in range(len(name), 0, -1):
            if spelled := self._children.get(name[: length - 1], {}).get(name[length - 1]):
                return spelled + key.removeprefix(head(key, length))
        return key

    def place_of(self, prefix: str) -> str:
        """The line of the first key under `prefix`."""
        name = canonical(prefix)
        return self._places.get(name, prefix)

    def list_around(self, key: str) -> dict[str, str]:
        """The keys and texts of the whole list that a key stands in, if it does."""
        root = list_root(canonical(key))
        mates = [] if root == canonical(key) else self.below(".".join(root))
        return {each.key: each.text for each in mates}

    def with_values(self, values: Mapping[str, str]) -> "Config":
        """What this would be if the keys were set so, wherever they are set now."""
        written = Document("written")
        mates = {key: text for each in values for key, text in self.list_around(each).items()}
        for key, text in (mates | dict(values)).items():
            written.add(key, text)
        return Config([written, *self._documents])

    @cached_property
    def _places(self) -> dict[Key, str]:
        entries = reversed(self.entries.items())
        return {key[:end]: entry.origin for key, entry in entries for end in range(len(key))}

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
