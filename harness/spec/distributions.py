"""How long something takes."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from harness.spec.fields import Duration, Section, shorthand_for

Percentile = Annotated[
    float,
    Field(ge=0, le=100),
    BeforeValidator(lambda key: str(key).removeprefix("p").removesuffix("%")),
]


class Distribution(Section):
    """A random duration."""

    fixed: Duration | None = None
    """Always this long."""
    median: Duration | None = None
    """With p99: a log-normal distribution."""
    p99: Duration | None = None
    exponential: Duration | None = None
    """The mean of an exponential distribution."""
    percentiles: dict[Percentile, Duration] | None = Field(default=None, min_length=1)
    """Durations at given percentiles. 0 is the minimum and 100 the maximum."""

    @field_validator("percentiles")
    @classmethod
    def _rising(cls, points: dict[float, float] | None) -> dict[float, float] | None:
        ordered = sorted((points or {}).items())
        for (low, shorter), (high, longer) in pairwise(ordered):
            if longer < shorter:
                raise ValueError(
                    f"percentile {high:g} is shorter than percentile {low:g}. "
                    "Durations must rise with the percentile."
                )
        return dict(ordered) or None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = {key for key, value in self if value is not None}
        if given not in ({"fixed"}, {"median", "p99"}, {"exponential"}, {"percentiles"}):
            raise ValueError(
                "write a duration as one of: 80ms, {median: 80ms, p99: 400ms}, "
                "{exponential: 80ms}, {percentiles: {50: 80ms, 100: 2s}}."
            )
        if self.median is not None and not 0 < self.median <= (self.p99 or 0):
            raise ValueError("median must be above zero and at most p99. Raise p99 or swap them.")
        return self


Time = Annotated[
    Distribution,
    BeforeValidator(shorthand_for("fixed"), json_schema_input_type=Duration | Distribution),
]
