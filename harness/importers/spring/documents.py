"""One YAML or .properties file, as flat documents of keys that know their lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from pathlib import Path

import javaproperties
import yaml

from harness.errors import InputError
from harness.importers.spring.keys import Key, canonical, is_kebab_case, join, printable
from harness.importers.spring.model import Finding, Level
from harness.spec.yaml_nodes import compose, read_text

MAX_KEY_CHARS = 1000
MAX_CONTINUED_LINES = 1000  # The parser's time grows with the square of this.

_MAVEN_TOKEN_START = re.compile(r"(?<![^\s\[{,])@(?=[\w.-]+@)")
_MASKED_AT = "\ue000"  # YAML lets no bare value start with @, so this stands in while it parses.
_LINE_END = re.compile(r"\r\n?|\n")
_SEPARATOR = re.compile(r"[#!]---\s*")
_VOID_SEPARATOR: tuple[Level, str] = (
    "warning",
    "a #--- beside a comment line separates nothing, so the keys on both sides are one document.",
)
_DISPUTED: tuple[Level, str] = (
    "unknown",
    "a #--- with a space after it, above an indented comment, separates only in Boot 3.",
)


@dataclass(frozen=True)
class Doubt:
    reason: str  # Continues a sentence that starts with the key.
    fix: str


@dataclass(frozen=True)
class Entry:
    key: str  # As spelled.
    text: str = field(repr=False)  # May be a secret: never show it.
    origin: str
    doubt: Doubt | None = None  # Why Boot may take another value.


@dataclass
class Document:
    name: str  # Of its file, or of whatever else holds it.
    entries: dict[Key, Entry] = field(default_factory=dict)
    spelled: dict[str, Entry] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def add(self, key: str, text: str, line: int | None = None) -> None:
        name = canonical(key)
        entry = self.spelled[key] = Entry(printable(key), text, self.place(line))
        # Of two spellings of one key, Boot takes the one in kebab case, or else either.
        earlier = self.entries.get(name, entry)
        if earlier.key == entry.key or (is_kebab_case(key) and "-" in key):
            self.entries[name] = entry
        elif not is_kebab_case(earlier.key) and earlier.text != text:
            doubt = Doubt(f"is also set at {entry.origin}, as {entry.key}", "Keep only one.")
            self.entries[name] = replace(earlier, doubt=doubt)

    def get(self, key: str) -> Entry | None:
        return self.entries.get(canonical(key))

    def exact(self, key: str) -> Entry | None:
        return self.spelled.get(key)

    def items(self, key: str) -> list[Entry]:
        """The entries of a list, which may also be written as one value."""
        if whole := self.get(key):
            return [whole]
        return list(filter(None, takewhile(bool, (self.get(f"{key}[{n}]") for n in count()))))

    def below(self, prefix: str) -> list[Entry]:
        name = canonical(prefix)
        return [entry for key, entry in self.entries.items() if key[: len(name)] == name]

    def doubted(self, doubt: Doubt) -> "Document":
        entries = {key: replace(each, doubt=doubt) for key, each in self.entries.items()}
        spelled = {key: replace(each, doubt=doubt) for key, each in self.spelled.items()}
        return Document(self.name, entries, spelled)

    def place(self, line: int | None) -> str:
        return printable(self.name) + (f":{line}" if line else "")

    def check_length(self, key: str, line: int | None = None) -> None:
        if len(key) > MAX_KEY_CHARS:
            raise InputError(
                f"{self.place(line)}: a key is longer than {MAX_KEY_CHARS:,} characters. "
                "Check that this is a Spring configuration."
            )


def read_documents(path: Path, extension: str) -> list[Document]:
    """Weakest first. `extension` says the format, whatever the file is called."""
    if extension == ".properties":
        return _read_properties(path)
    text = _MAVEN_TOKEN_START.sub(_MASKED_AT, read_text(path))
    return [_yaml_document(root, path) for root in compose(text, str(path))]


def _read_properties(path: Path) -> list[Document]:
    # Boot takes any byte in these files, and comments in Latin-1 or GBK are common.
    text = read_text(path, errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: is UTF-16 or not text. Save the file as UTF-8.")
    _check_continuations(text, path)
    documents = [Document(path.name)]
    line, comment_above, separator = 1, "", ""
    try:
        for element in javaproperties.parse(text):
            mark = (
                element.source.lstrip()[:1] if isinstance(element, javaproperties.Comment) else ""
            )
            is_separator = _SEPARATOR.fullmatch(element.source)
            if isinstance(element, javaproperties.KeyValue):
                _add_property(documents[-1], element.key, element.value, line)
            elif is_separator and mark != comment_above:
                documents += [Document(path.name)] if documents[-1].entries else []
                mark, separator = comment_above, element.source
            elif mark:
                undoes_separator = len(documents) > 1 and not documents[-1].entries
                if undoes_separator:
                    documents.pop()
                if undoes_separator or is_separator:
                    is_disputed = separator[4:5] in (" ", "\t") and element.source[0] != mark
                    level, fault = _DISPUTED if is_disputed else _VOID_SEPARATOR
                    message = f"{documents[-1].place(line)}: {fault} Move the comment below a key."
                    documents[-1].findings.append(Finding(level, message))
            comment_above = mark
            line += len(_LINE_END.findall(element.source))
    except javaproperties.InvalidUEscapeError:
        raise InputError(
            f"{path}:{line}: \\u must be followed by four hex digits. Write a backslash as \\\\."
        ) from None
    return documents


def _add_property(document: Document, key: str, text: str, line: int) -> None:
    document.check_length(key, line)
    if key.endswith("[]"):
        for index, item in enumerate(text.split(",")):
            document.add(f"{key[:-2]}[{index}]", item.lstrip(), line)
    else:
        document.add(key, text, line)


def _check_continuations(text: str, path: Path) -> None:
    continued = 0
    for number, line in enumerate(_LINE_END.split(text), 1):
        continued = continued + 1 if line.endswith("\\") else 0
        if continued > MAX_CONTINUED_LINES:
            raise InputError(
                f"{path}:{number}: a value runs over more than {MAX_CONTINUED_LINES:,} lines. "
                "Read a copy of the file without it."
            )


def _yaml_document(root: yaml.Node, path: Path) -> Document:
    if not isinstance(root, yaml.MappingNode):
        raise InputError(
            f"{path}:{root.start_mark.line + 1}: expected `key: value` lines, with a space after "
            "each colon. A file of `key=value` lines needs the extension .properties."
        )
    document = Document(path.name)
    _flatten(root, "", root.start_mark.line + 1, document)
    return document


def _flatten(node: yaml.Node, key: str, line: int, document: Document) -> None:
    document.check_length(key, line)
    if isinstance(node, yaml.ScalarNode):
        document.add(key, _scalar_text(node), line)
    elif not node.value:
        document.add(key, "", line)
    elif isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            _flatten(item, f"{key}[{index}]", item.start_mark.line + 1, document)
    elif any(not isinstance(name, yaml.ScalarNode) for name, _ in node.value):
        document.add(key, "{{}}", line)  # A template's {{ slot }} parses as a mapping.
    else:
        for name, value in {pair[0].value: pair for pair in _pairs(node, document)}.values():
            _flatten(value, join(key, name.value), name.start_mark.line + 1, document)


def _pairs(mapping: yaml.Node, document: Document) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    """A mapping's keys and values, weakest first: those merged in by `<<`, then its own."""
    own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
    for name, value in mapping.value if isinstance(mapping, yaml.MappingNode) else []:
        if name.tag == "tag:yaml.org,2002:merge":
            for merged in reversed(
                value.value if isinstance(value, yaml.SequenceNode) else [value]
            ):
                yield from _pairs(merged, document)
        elif isinstance(name, yaml.ScalarNode):
            if name.value in own:
                message = (
                    f"{document.place(name.start_mark.line + 1)}: repeats the key of line "
                    f"{own[name.value][0].start_mark.line + 1}, which Boot refuses. Merge the two."
                )
                document.findings.append(Finding("error", message))
            own[name.value] = name, value
    yield from own.values()


def _scalar_text(node: yaml.ScalarNode) -> str:
    """What Boot's converters get, after YAML has read 010 as 8 and 1_000 as 1000."""
    text: str = node.value
    if node.tag == "tag:yaml.org,2002:int" and 0 < len(text) < 20:
        with suppress(ValueError, IndexError):
            return str(yaml.constructor.SafeConstructor().construct_yaml_int(node))
    if node.tag == "tag:yaml.org,2002:float":
        return text.removesuffix(".0")
    return "" if node.tag == "tag:yaml.org,2002:null" else text.replace(_MASKED_AT, "@")
