"""When tasks arrive: the stages of a profile."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from harness.spec.distributions import Time
from harness.spec.fields import (
    Count,
    Duration,
    Factor,
    Lowercase,
    PositiveDuration,
    Rate,
    Section,
    whole,
)
from harness.spec.limits import MAX_USERS

_KEYS_OF = {
    "rate": {"rate", "to", "for", "pattern"},
    "burst": {"burst"},
    "batch": {"batch", "delay", "every", "deadline", "for"},
    "users": {"users", "think", "for"},
    "periodic": {"periodic", "for"},
}


class Stage(Section):
    """A stretch of arrivals: a rate, a ramp, a burst, batches, looping users or a periodic job."""

    rate: Rate | None = None
    to: Rate | None = None
    """Ramps evenly from `rate` to this."""
    pattern: Annotated[Literal["poisson", "even"], Lowercase] = "poisson"
    burst: Count | None = None
    """This many tasks, all at once."""
    batch: Count | None = None
    """This many tasks at once, again and again."""
    delay: Duration | None = None
    """The pause from the end of one batch to the next."""
    every: Duration | None = None
    """The time from one batch to the next, whether or not it has ended."""
    deadline: PositiveDuration | None = None
    """All the tasks of a batch that takes longer than this count as timed out."""
    users: Annotated[int, whole(1, MAX_USERS)] | None = None
    """This many users, each of which waits for its reply and then sends again."""
    think: Time | None = None
    """A user's pause between a reply and its next request."""
    periodic: PositiveDuration | None = None
    """A job that fires this often. A firing that finds the last one unfinished is discarded."""
    length_s: Duration = Field(default=0.0, alias="for")
    """How long the stage lasts."""
    warmup: bool = False
    """Played, but not measured."""
    slower: Factor = 1.0
    """The waits of tasks that arrive in this stage take this many times as long."""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = [form for form in _KEYS_OF if getattr(self, form) is not None]
        if len(forms) != 1:
            raise ValueError(
                "a stage needs exactly one of rate, burst, batch, users and periodic, as in "
                "{rate: 60/s, for: 10s} or {burst: 300}."
            )
        given = {"for" if key == "length_s" else key for key in self.model_fields_set}
        if strays := given - _KEYS_OF[forms[0]] - {"warmup", "slower"}:
            raise ValueError(
                f"{' and '.join(sorted(strays))} cannot go with {forms[0]}. "
                "Remove that, or give it a stage of its own."
            )
        if self.burst is None and self.length_s == 0:
            raise ValueError("the stage has no length. Add one above zero, as in `for: 10s`.")
        if self.batch is not None and (self.delay is None) == (self.every is None):
            raise ValueError(
                "a batch needs either `delay` (a pause after it ends) or `every` (a fixed rate)."
            )
        if self.every == 0:
            raise ValueError("`every` must be above zero, as in `every: 1s`.")
        return self

    @property
    def loops(self) -> bool:
        """Whether its next tasks wait for its last ones, so that the pool sets its pace."""
        return self.users is not None or self.delay is not None

    @property
    def period_s(self) -> float | None:
        return self.every or self.periodic

    @property
    def closing_rate(self) -> float:
        """Tasks per second that keep coming at the stage's end, whatever the pool does."""
        if self.period_s:
            return (self.batch or 1) / self.period_s
        return (self.rate or 0.0) if self.to is None else self.to

    @property
    def has_tasks(self) -> bool:
        return bool(self.rate or self.closing_rate or self.burst or self.loops)

    def scaled(self, load: float) -> "Stage":
        """The same stage with `load` times the tasks. A periodic job keeps its period."""
        rates = {key: rate * load for key in ("rate", "to") if (rate := getattr(self, key))}
        sizes = {
            key: max(1, round(size * load))
            for key in ("burst", "batch", "users")
            if (size := getattr(self, key))
        }
        return self.model_copy(update=rates | sizes)


def stage_edges_s(stages: Sequence[Stage]) -> list[float]:
    """When each stage starts, and when the last one ends."""
    return [0.0, *accumulate(stage.length_s for stage in stages)]
