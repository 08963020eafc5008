"""A HikariCP pool of connections, as a resource."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.errors import InputError
from harness.importers.spring import values
from harness.importers.spring.binder import read_key
from harness.importers.spring.binding import Binding, Notify, settle
from harness.importers.spring.config import Config
from harness.importers.spring.keys import canonical, head, join, printable
from harness.importers.spring.model import JAVA_INT_MAX, Finding

BOOTS_OWN = "spring.datasource.hikari"
SIZE, TIMEOUT = "maximum-pool-size", "connection-timeout"
DEFAULT_SIZE, DEFAULT_TIMEOUT_MS, LEAST_TIMEOUT_MS = 10, 30_000, 250

_TELLING_KEYS = (SIZE, "minimum-idle", "jdbc-url", "max-lifetime", "pool-name")
_MISTAKEN_SIZES = ("max-pool-size", "max-active", "max-size", "pool-size", "max-connections")


@dataclass(frozen=True)
class Connections:
    size: int
    timeout_s: float | None  # How long a thread waits for one. None is without end.


def read_connections(binding: Binding, *, notify: Notify = lambda line: None) -> Connections:
    """The Hikari pool that is bound. `notify` is given each warning and note."""
    loaded = binding.load_without_circles()
    config = loaded.config
    prefix = find_prefix(config, binding)
    size = read_key(config, join(prefix, SIZE), _size, DEFAULT_SIZE)
    timeout = read_key(config, join(prefix, TIMEOUT), _timeout_ms, DEFAULT_TIMEOUT_MS)
    problems = [each.problem for each in (size, timeout) if each.problem]
    findings = [*loaded.findings, *problems, *_doubts(config, prefix)]
    advice = "Or give the resource yourself, as in {size: 10, timeout: 30s}."
    settle(findings, f"{binding.file}: {prefix}", advice, notify)
    assert size.value is not None
    return Connections(size.value, timeout.value / 1000 if timeout.value else None)


def find_prefix(config: Config, binding: Binding) -> str:
    """The prefix of Hikari's own keys. The data source's prefix, or the size's key, will do."""
    wanted = canonical(binding.prefix)
    wanted = wanted[:-1] if wanted[-1:] == canonical(SIZE) else wanted
    if wanted in ((), ("hikari",), canonical(BOOTS_OWN), canonical(BOOTS_OWN)[:-1]):
        return config.spelling(BOOTS_OWN)
    telling = {canonical(name)[0] for name in _TELLING_KEYS}
    pools = {
        key[:-1]: (head(entry.key, len(key) - 1), entry.origin)
        for key, entry in reversed(config.entries.items())
        if len(key) > 1
        and (key[-1] in telling or key[-2] == "hikari")
        and not {"threadpool", "executors"}.intersection(key)
    }
    fitting = [key for key in pools if key == wanted] or [
        key for key in pools if key[:-1] == wanted
    ]
    if len(fitting) == 1:
        return pools[fitting[0]][0]
    if not fitting and config.get(join(binding.prefix, "url")) and "datasource" in "".join(wanted):
        return config.spelling(binding.prefix)
    problem = "several Hikari pools are" if fitting else "no Hikari pool is"
    pools.setdefault(canonical(BOOTS_OWN), (BOOTS_OWN, "Boot's default"))
    lines = [
        f"{binding.file}: {problem} under {printable(binding.prefix)}. "
        f"Add {SIZE} there, or choose one of these:",
        *(f"  {prefix} ({origin})" for prefix, origin in pools.values()),
    ]
    raise InputError("\n".join(lines))


def _size(text: str) -> int:
    if (size := values.size(text)) < 1:
        raise values.Refused("is below 1, so Hikari refuses to start. Raise it.")
    return int(min(size, JAVA_INT_MAX))


def _timeout_ms(text: str) -> int:
    try:
        timeout_ms = values.whole_number(text)
    except values.Refused:
        raise values.Refused("takes no unit. Write whole milliseconds, like 30000.") from None
    if timeout_ms and timeout_ms < LEAST_TIMEOUT_MS:
        raise values.Refused(
            f"is below {LEAST_TIMEOUT_MS} ms, so Hikari refuses to start. "
            "Raise it, or write 0 to wait without end."
        )
    return timeout_ms


def _doubts(config: Config, prefix: str) -> Iterator[Finding]:
    strays = [join(prefix, name) for name in _MISTAKEN_SIZES]
    if canonical(prefix) == canonical(BOOTS_OWN):
        strays += [f"spring.datasource.{name}" for name in (SIZE, TIMEOUT, *_MISTAKEN_SIZES)]
        other = read_key(config, "spring.datasource.type", lambda t: "Hikari" not in t, False)
        if other.value:
            yield Finding("unknown", f"{other.origin}: this data source is not Hikari's.")
    for entry in filter(None, map(config.get, strays)):
        advice = f"It reads {SIZE} and {TIMEOUT}, under {prefix}."
        yield Finding("warning", f"{entry.origin}: Hikari ignores {entry.key}. {advice}")
