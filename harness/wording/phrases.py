"""Small pieces of sentences."""

from collections.abc import Sequence

from harness.spec.setup import Setup
from harness.spec.units import format_duration


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    """`a, b and c`."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def show_ms(value_ms: float) -> str:
    return format_duration(value_ms / 1000)


def whole(count: float, noun: str) -> str:
    """A mean count as a whole number, since nobody loses 50.4 tasks."""
    rounded = max(round(count), int(count > 0))
    return f"{rounded:,} {noun}{'' if rounded == 1 else 's'}"


def pool_phrase(setup: Setup, name: str) -> str:
    return f"the pool `{name}`" if len(setup.pools) > 1 else "the pool"
