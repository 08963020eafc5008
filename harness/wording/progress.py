"""What a command says while it is playing."""

from harness.analysis.verdict import Verdict
from harness.results.names import setup_names
from harness.spec.setup import Setup

_SKIP = "in real time (--confirm none skips this)"


def confirming(setup: Setup, engine: str) -> str:
    name = setup_names([setup])[setup]
    return f"{name} qualifies in simulation. Confirming it on the {engine} engine, {_SKIP}."


def moving_on(verdict: Verdict) -> str:
    return f"It is {verdict} there. Moving on."


def confirming_loads(loads: list[float], engine: str) -> str:
    listed = ", ".join(f"{load:g}" for load in loads)
    return f"Confirming load {listed} on the {engine} engine, {_SKIP}."
