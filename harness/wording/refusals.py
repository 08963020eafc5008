"""Why an engine will not play something, and what to do."""

from collections.abc import Callable

from harness.engines.base import Refusal
from harness.spec.setup import Setup

Choice = Callable[[str], str]  # From an engine's name to the words that choose it.


def choose_engine(name: str) -> str:
    return f"--engine {name}"


def choose_confirmation(name: str) -> str:
    return f"--confirm {'none' if name == 'sim' else name}"


def refusal_text(
    engine: str, setup: Setup, refusal: Refusal, choice: Choice = choose_engine
) -> str:
    what = setup.specs[0].label if len(setup.pools) == 1 else setup.target or "this service"
    fixes = [refusal.fix] if refusal.fix else []
    if refusal.engine:
        fixes.append(f"{'Or use' if fixes else 'Use'} {choice(refusal.engine)}.")
    return " ".join([f"the {engine} engine refuses {what}: {refusal.problem}.", *fixes])
