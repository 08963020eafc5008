"""From the keys under a prefix to a pool, given what its kind calls them and defaults them to."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from harness.importers.spring import values
from harness.importers.spring.config import Config
from harness.importers.spring.documents import Entry
from harness.importers.spring.keys import join, squash, variable_name
from harness.importers.spring.model import (
    ASSUMED,
    DEFAULT,
    NOT_SET,
    UNBOUNDED,
    Finding,
    Pool,
    Setting,
)
from harness.importers.spring.placeholders import Unresolved

T = TypeVar("T")

BY_PROCESSORS = "and its default depends on the server's processor count"
PLAIN_EXECUTOR: dict[str, Any] = {"policy": "abort", "core_timeout": False, "prestart": False}
_PLAIN_NAME = re.compile(r"[\w.#-]{1,80}")
_QUEUE_SIZES = {
    "synchronousqueue": 0,
    "linkedtransferqueue": UNBOUNDED,
    "priorityblockingqueue": UNBOUNDED,
}


@dataclass(frozen=True)
class Kind:
    """A family of pools. Its roles are `core`, `max`, `queue`, `keep_alive`, `policy` and so on."""

    name: str
    keys: Mapping[str, str]  # By role.
    defaults: Mapping[str, Any] = field(default_factory=dict)  # By role.
    bare_unit: str | None = None  # Of a keep-alive that is only a number.
    takes_durations: bool = False  # Whether a keep-alive may be written like 60s.
    keys_are_guessed: bool = False  # Then only those that are set are known to be read.
    may_be_empty: Collection[str] = ()  # Roles for which an empty value counts as not set.
    former_keys: Collection[str] = ()  # One level up, and no longer read.
    if_missing: str = "so it is set in Java code"
    ignored_below: Mapping[str, int] = field(default_factory=dict)  # Such sizes count as not set.


class Binder:
    def __init__(
        self, config: Config, kind: Kind, prefixes: Sequence[str], found: Mapping[str, Entry] = {}
    ) -> None:
        """`prefixes`: the pool's own, then those it inherits from. `found`: entries by role."""
        self._config = config
        self._kind = kind
        self._prefixes = prefixes
        self._found = found

    def pool(self) -> Pool:
        name = next(iter(self._entries("name")), None)
        return Pool(
            prefix=self._prefixes[0],
            kind=self._kind.name,
            name=name.text if name and _PLAIN_NAME.fullmatch(name.text) else None,
            core=self.read("core", values.size),
            max=self.read("max", values.size),
            queue=self.read("queue", values.size),
            keep_alive_s=self._keep_alive(),
            policy=self.read("policy", values.policy),
            core_timeout=self.read("core_timeout", values.boolean),
            prestart=self.read("prestart", values.boolean),
            keys=self.keys(),
            keep_alive_unit=None if self._kind.takes_durations else self._keep_alive_unit().value,
        )

    def read(self, role: str, convert: Callable[[str], T]) -> Setting[T]:
        lowest = self._kind.ignored_below.get(role)
        for entry in self._entries(role):
            if role in self._kind.may_be_empty and read_entry(self._config, entry, str).value == "":
                continue
            setting = read_entry(self._config, entry, convert)
            if lowest is None or not isinstance(setting.value, int) or setting.value >= lowest:
                return setting
        if role in self._kind.defaults:
            return Setting(self._kind.defaults[role], DEFAULT)
        if role in PLAIN_EXECUTOR:
            return Setting(PLAIN_EXECUTOR[role], ASSUMED)
        key = join(self._prefixes[0], self._kind.keys[role])
        message = (
            f"{self._config.place_of(self._prefixes[0])}: {key} is missing, "
            f"{self._kind.if_missing}. "
            f"Add the key, or set {variable_name(key)} in the environment."
        )
        return Setting(None, NOT_SET, Finding("unknown", message))

    def _entries(self, role: str) -> list[Entry]:
        if role in self._found:
            return [self._config.get(self._found[role].key) or self._found[role]]
        if role not in self._kind.keys:
            return []
        entries = (self._config.get(join(each, self._kind.keys[role])) for each in self._prefixes)
        return [entry for entry in entries if entry]

    def keys(self) -> dict[str, str]:
        keys = {role: entry.key for role, entry in self._found.items()}
        for role, name in self._kind.keys.items():
            if role not in keys and (self._entries(role) or not self._kind.keys_are_guessed):
                keys[role] = self._config.spelling(join(self._prefixes[0], name))
        return keys

    def _keep_alive(self) -> Setting[float]:
        unit = self._keep_alive_unit()
        if unit.problem:
            return Setting(None, unit.origin, unit.problem)
        trim = str if self._kind.takes_durations else str.strip  # Boot trims numbers only.
        return self.read("keep_alive", lambda text: values.duration_s(trim(text), unit.value))

    def _keep_alive_unit(self) -> Setting[str]:
        for entry in self._entries("keep_alive")[:1]:
            if squash(entry.key).endswith("aliveseconds"):
                return Setting("s", entry.origin)
            last_word = re.split(r"[\W_]|(?<=[a-z])(?=[A-Z])", entry.key)[-1].lower()
            if last_word in values.UNIT_SECONDS:
                return Setting(last_word, entry.origin)
        if self._entries("unit"):
            return self.read("unit", values.time_unit)
        return Setting(self._kind.bare_unit, DEFAULT)

    def with_queue_type(self, pool: Pool) -> Pool:
        if not self._entries("queue_type"):
            return pool
        queue = self.read("queue_type", lambda text: squash(text.rpartition(".")[2]))
        if queue.value is None:
            pool.queue = Setting(None, queue.origin, queue.problem)
        elif queue.value in _QUEUE_SIZES:
            pool.queue = Setting(_QUEUE_SIZES[queue.value], queue.origin)
        if queue.value and not re.search("linked|array|synchronousqueue", queue.value):
            message = f"{queue.origin}: this is no first-in, first-out queue that we can model."
            pool.findings.append(Finding("unknown", message))
        return pool


def read_entry(config: Config, entry: Entry, convert: Callable[[str], T]) -> Setting[T]:
    subject = f"{entry.origin}: {entry.key}"
    try:
        text, origin = config.resolve(entry)
        return Setting(convert(text), origin)
    except Unresolved as reason:
        fix = f"Give its value there, or set {variable_name(entry.key)} in the environment."
        return Setting(
            None, entry.origin, Finding("unknown", f"{subject} {reason}. {reason.fix or fix}")
        )
    except values.Refused as reason:
        return Setting(None, entry.origin, Finding("error", f"{subject} {reason}"))


def read_key(config: Config, key: str, convert: Callable[[str], T], default: T) -> Setting[T]:
    entry = config.get(key)
    return read_entry(config, entry, convert) if entry else Setting(default, DEFAULT)
