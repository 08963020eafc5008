"""How to read evidence, and which part of it to use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Marks = Literal["start", "end"]


@dataclass(frozen=True)
class FitOptions:
    """Each field is the option of the same name. `names` is --name, and `labels` is --label."""

    names: Sequence[str] = ()
    labels: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    task_time: str | None = None
    pool: Sequence[str] = ()
    spring: str | None = None
    spring_profile: str | None = None
    log_format: str | None = None
    time_column: str | None = None
    duration_column: str | None = None
    name_column: str | None = None
    time_unit: str | None = None
    duration_unit: str | None = None
    time_format: str | None = None
    time_marks: Marks | None = None
    skip_bad_rows: bool = False
    keep_queueing: bool = False
