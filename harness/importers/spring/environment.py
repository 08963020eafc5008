"""What overrides every file: environment variables, and SPRING_APPLICATION_JSON above those."""

import json
import re
from collections.abc import Mapping

from harness.errors import InputError
from harness.importers.spring.documents import Document, Entry
from harness.importers.spring.keys import canonical, printable

JSON_VARIABLE = "SPRING_APPLICATION_JSON"

_NUMBER = re.compile(r"\.([0-9]+)(?=\.|$)")
_WORD_BREAK = re.compile(r"[-_]|(?<=[a-z0-9])(?=[A-Z])")


class Variables(Document):
    """`pool.core-size` is set by POOL_CORESIZE, or else by POOL_CORE_SIZE."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        super().__init__("environment")
        for name, text in variables.items():
            entry = Entry(printable(name), text, f"environment variable {printable(name)}")
            self.spelled[name] = entry
            self.entries[canonical(_NUMBER.sub(r"[\1]", name.replace("_", ".")))] = entry

    def get(self, key: str) -> Entry | None:
        return super().get(key) or super().get(_WORD_BREAK.sub(".", key))

    def exact(self, name: str) -> Entry | None:
        plain = name.replace(".", "_").replace("-", "_")
        return next(filter(None, map(self.spelled.get, (name, plain, plain.upper()))), None)


def overrides(variables: Mapping[str, str]) -> list[Document]:
    """Strongest first."""
    return [json_document(variables), Variables(variables)]


def json_document(variables: Mapping[str, str]) -> Document:
    """As in Boot, a null there overrides nothing."""
    document = Document(JSON_VARIABLE)
    try:
        root = json.loads(variables.get(JSON_VARIABLE) or "{}")
    except (ValueError, RecursionError):
        root = None
    if not isinstance(root, dict):
        raise InputError(f'{JSON_VARIABLE} is no JSON object, like {{"a.b": 1}}. Mend or unset it.')
    pending: list[tuple[str, object]] = list(root.items())[::-1]
    while pending:
        key, value = pending.pop()
        document.check_length(key)
        if isinstance(value, dict):
            pending += [(f"{key}.{name}", each) for name, each in value.items()][::-1]
        elif isinstance(value, list) and value:
            pending += [(f"{key}[{index}]", each) for index, each in enumerate(value)][::-1]
        elif value is not None:
            text = value if isinstance(value, str) else "" if value == [] else json.dumps(value)
            document.add(key, text)
    return document
