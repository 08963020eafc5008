"""One YAML or .properties file, as flat documents of keys that know their lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import javaproperties
import yaml

from harness.errors import InputError
from harness.importers.spring.keys import Key, canonical, join, list_root, printable
from harness.importers.spring.model import Finding
from harness.spec.yaml_nodes import compose, read_text

JSON_VARIABLE = "SPRING_APPLICATION_JSON"
MAX_KEY_CHARS = 1000
MAX_CONTINUED_LINES = 1000  # The parser's time grows with the square of this.

_MAVEN_TOKEN_START = re.compile(r"(?<![^\s\[{,])@(?=[\w.-]+@)")
_MASKED_AT = "\ue000"  # YAML lets no bare value start with @, so this stands in while it parses.
_LINE_END = re.compile(r"\r\n?|\n")
_SEPARATOR = re.compile(r"[#!]---\s*")


@dataclass(frozen=True)
class Entry:
    key: str  # As spelled.
    text: str = field(repr=False)  # May be a secret: never show it.
    origin: str


@dataclass
class Document:
    path: Path
    entries: dict[Key, Entry] = field(default_factory=dict)
    list_roots: dict[Key, Key] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def add(self, key: str, text: str, line: int) -> None:
        name = canonical(key)
        self.entries[name] = Entry(printable(key), text, self.place(line))
        self.list_roots[name] = list_root(name)

    def place(self, line: int) -> str:
        return f"{printable(self.path.name)}:{line}"

    def check_length(self, key: str, line: int) -> None:
        if len(key) > MAX_KEY_CHARS:
            raise InputError(
                f"{self.path}:{line}: a key is longer than {MAX_KEY_CHARS:,} characters. "
                "Check that this is a Spring configuration file."
            )


def read_documents(path: Path) -> list[Document]:
    if ".properties" in path.name.lower():
        return _read_properties(path)
    text = _MAVEN_TOKEN_START.sub(_MASKED_AT, read_text(path))
    return [_yaml_document(root, path) for root in compose(text, str(path))]


def json_document(text: str) -> Document:
    """What SPRING_APPLICATION_JSON holds. As in Boot, a null there overrides nothing."""
    document = Document(Path(JSON_VARIABLE))
    try:
        root = json.loads(text or "{}")
    except (ValueError, RecursionError):
        root = None
    if not isinstance(root, dict):
        raise InputError(
            f'{JSON_VARIABLE} is not a JSON object, like {{"a.b": 1}}. Mend or unset it.'
        )
    pending: list[tuple[str, object]] = list(root.items())[::-1]
    while pending:
        key, value = pending.pop()
        document.check_length(key, 1)
        if isinstance(value, dict) and value:
            pending += [(f"{key}.{name}", each) for name, each in value.items()][::-1]
        elif isinstance(value, list) and value:
            pending += [(f"{key}[{index}]", each) for index, each in enumerate(value)][::-1]
        elif value is not None:
            document.add(key, value if isinstance(value, str) else json.dumps(value), 1)
    return document


def _read_properties(path: Path) -> list[Document]:
    # Boot takes any byte in these files, and comments in Latin-1 or GBK are common.
    text = read_text(path, errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: is UTF-16 or not text. Save the file as UTF-8.")
    _check_continuations(text, path)
    documents = [Document(path)]
    line = 1
    try:
        for element in javaproperties.parse(text):
            if isinstance(element, javaproperties.KeyValue):
                documents[-1].check_length(element.key, line)
                documents[-1].add(element.key, element.value, line)
            elif _SEPARATOR.fullmatch(element.source):
                documents.append(Document(path))
            line += len(_LINE_END.findall(element.source))
    except javaproperties.InvalidUEscapeError:
        raise InputError(
            f"{path}:{line}: \\u must be followed by four hex digits. Write a backslash as \\\\."
        ) from None
    return documents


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
    document = Document(path)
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
