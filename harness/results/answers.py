"""The conclusions of `size` and `capacity`. `harness.wording.answers` puts them into words.

A row is an index into the result's own rows.
"""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import Field

from harness.analysis.fixes import Setting
from harness.analysis.verdict import Judgement, Verdict
from harness.results.stored import Stored

State = Literal["holds", "misses", "undecided"]
Unit = Literal["tasks/s", "tasks", "users", "tasks a batch"]


class Stretch(Stored):
    """Neighbouring loads that `capacity` played, all with the same outcome."""

    state: State
    low_load: float
    high_load: float
    rows: tuple[int, ...]


class Answer(Stored):
    verdict: Verdict  # As in the exit code.
    # The ranges in which the setup holds, in the units of the `load` column.
    holding_loads: tuple[tuple[float, float], ...] = ()
    stretches: tuple[Stretch, ...] = ()


class CapacityAnswer(Answer):
    kind: Literal["capacity"]
    unit: Unit
    amounts: tuple[float, ...]  # The traffic of each row, in that unit.
    breaks: tuple[int, ...]  # The rows that show what goes wrong beyond each edge.
    real: tuple[int, ...] = ()
    vetoed: tuple[float, ...] = ()  # Loads that are backed, but that the next seed speaks against.
    tasks_needed: int  # Over all the repeats, to back the SLO.
    scales: bool = True  # False if no load changes the traffic, as with periodic jobs alone.


class Shortage(Stored):
    """On each replica, the last load keeps more threads, units or cores busy than it can have."""

    setting: Setting
    replicas: int
    needs: float
    has: float


class Objection(Stored):
    """What keeps a setup from being the answer."""

    row: int
    second: Judgement | None = None  # Of the same cell on the next seed, if that is what does.


class StepDown(Stored):
    setting: Setting
    why: Objection | Shortage


class Range(Stored):
    setting: Setting
    least: float
    most: float


class Form(StrEnum):
    SPRING_KEYS = "spring-keys"
    SPRING_CUSTOMIZER = "spring-customizer"
    JAVA = "java"
    PYTHON = "python"
    STANDARD_PYTHON = "standard-python"


class Lines(Stored):
    form: Form
    code: str


class Gap(Stored):
    """Something that the lines to paste do not do. Beside each kind, what its `details` are."""

    kind: Literal[
        "left-out",  # The settings that no key sets, for lack of which the pool has no keys.
        "unset",  # The settings that no key sets.
        "new-prefix",  # The prefix, which no code reads yet.
        "affects",  # The prefixes of other pools that change too.
        "taken-for-hikari",
    ]
    name: str  # Of the pool or resource.
    details: tuple[str, ...] = ()


class SizeAnswer(Answer):
    """A tuple of rows is one setup at each of the `loads`."""

    kind: Literal["size"]
    loads: tuple[float, ...]
    repeats: int
    ranges: tuple[Range, ...]  # That were searched.
    chosen: tuple[int, ...] = ()  # Simulated. Empty if there is no answer.
    second: tuple[float, Judgement] | None = None  # At that load, on the next seed.
    lighter_loads: tuple[float, ...] = ()
    real: tuple[tuple[int, ...], ...] = ()  # In the order in which they were tried.
    steps_down: tuple[StepDown, ...] = ()
    runners_up: tuple[int, ...] = ()
    present: int | None = None  # The setup as it was written, at the highest load.
    lines: tuple[Lines, ...] = ()
    gaps: tuple[Gap, ...] = ()
    # If there is no answer:
    nearest: tuple[Objection, ...] = ()
    shortage: Shortage | None = None
    tasks_needed: int | None = None  # If the repeats hold too few to back anything.


class Table(Stored):
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Snippet(Stored):
    title: str
    language: str
    code: str


class ToldAnswer(Answer):
    """An answer in words. Only format 1 stored it so."""

    kind: Literal["told"]
    headline: str
    paragraphs: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    snippets: tuple[Snippet, ...] = ()
    data: dict[str, Any] = {}  # Top-level keys of `--json`.
    # Of `capacity`: the verdict at the profile's own load.
    own_verdict: Verdict | None = None

    @property
    def mark(self) -> Verdict:
        """The verdict to show beside the headline."""
        return self.own_verdict or self.verdict


StoredAnswer = Annotated[SizeAnswer | CapacityAnswer | ToldAnswer, Field(discriminator="kind")]
