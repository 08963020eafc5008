"""Boot's relaxed key spellings: `core-size`, `coreSize` and `core_size` are one key."""

import re
from functools import lru_cache

Key = tuple[str, ...]

_ELEMENT = re.compile(r"\[[^\[\]]*\]|[^.\[\]]+")
_INDEX = re.compile(r"\[[0-9]+\]")
_KEBAB_CASE = re.compile(r"[a-z0-9.\[\]-]+")
_PUNCTUATION = re.compile(r"[\W_]+")


def squash(text: str) -> str:
    """Only the letters and digits, in lower case."""
    return _PUNCTUATION.sub("", text).lower()


def elements(spelling: str) -> list[str]:
    return _ELEMENT.findall(spelling)


def canonical(spelling: str) -> Key:
    return tuple(map(_canonical_element, _ELEMENT.findall(spelling)))


@lru_cache(maxsize=4096)
def _canonical_element(element: str) -> str:
    return element if _INDEX.fullmatch(element) else squash(element)


def is_kebab_case(spelling: str) -> bool:
    return bool(_KEBAB_CASE.fullmatch(spelling))


def split_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def list_root(key: Key) -> Key:
    """The key of the outermost list that holds a key, or else the key itself."""
    return next((key[:at] for at, element in enumerate(key) if element.startswith("[")), key)


def head(spelling: str, length: int) -> str:
    """The first `length` elements of a key, as they are spelled."""
    return spelling[: list(_ELEMENT.finditer(spelling))[length - 1].end()]


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix and not name.startswith("[") else prefix + name


def variable_name(spelling: str) -> str:
    """The environment variable that overrides a key."""
    return "_".join(map(squash, canonical(spelling))).upper()


def printable(text: str) -> str:
    """Users' text without what a terminal would act on."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)
