"""A grid of pools: lists and ranges of core, max, queue and policy."""

import math
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import Annotated, Any, TypeVar

from pydantic import PlainValidator, WithJsonSchema

from harness.errors import InputError
from harness.spec.fields import Section
from harness.spec.limits import MAX_CELLS
from harness.spec.pool import Policy, PoolSpec, parse_bound, parse_count, parse_policy
from harness.spec.units import AmbiguousError, parse_factor, parse_whole, quote

T = TypeVar("T")
_END = r"\s*([0-9][0-9_]{0,12}[kK]?)\s*"
_RANGE = re.compile(rf"{_END}\.\.{_END}(?::{_END})?")
_THOUSANDS = re.compile(r"0[0-9]{2}(?![0-9])")  # Nobody starts an item of a list so.
_DECIMAL_COMMA = re.compile(r"0,[0-9]+|[0-9],(5|25|50|75|0[0-9])")


def parse_axis(values: object, parse: Callable[[object], T]) -> tuple[T, ...]:
    """Reads `10,25`, `10..50`, `10..50:5`, or a list of those. Repeats are dropped."""
    items = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    found: dict[T, None] = {}
    for item in items:
        for part in str(item).split(","):
            if found and _THOUSANDS.match(part):
                raise AmbiguousError(
                    f"the comma before {quote(part)} is ambiguous: here commas separate values. "
                    "Write thousands without one, as in 1000."
                )
            found.update(dict.fromkeys(map(parse, _expand(part))))
            if len(found) > MAX_CELLS:
                raise InputError(f"over {MAX_CELLS:,} values. Use fewer, as in 10..500:10.")
    if not found:
        raise InputError("the list is empty. Give at least one value.")
    return tuple(found)


def parse_loads(values: object) -> tuple[float, ...]:
    if isinstance(values, str) and _DECIMAL_COMMA.fullmatch(text := values.strip()):
        first, second = text.split(",")
        both = f", or {first}.0,{second} for two" if int(first) and second[0] != "0" else ""
        raise AmbiguousError(
            f"the comma in {quote(text)} is ambiguous: it may mark decimals or separate two "
            f"loads. Write {first}.{second} for one load{both}."
        )
    return parse_axis(values, parse_factor)


def axis_text(values: Iterable[object]) -> str:
    """As an option's value that reads back as the same list."""
    text = ",".join(map(str, values))
    return text.replace(",", ", ") if _DECIMAL_COMMA.fullmatch(text) else text


def _expand(part: str) -> Iterable[object]:
    match = _RANGE.fullmatch(part)
    if match is None:
        return [part]
    first, last, step = (parse_whole(number) for number in match.groups("1"))
    if last < first or step == 0:
        raise InputError(f"the range {quote(part)} is empty. Write LOW..HIGH or LOW..HIGH:STEP.")
    return range(first, last + 1, step)[: MAX_CELLS + 1]


def _axis(parse: Callable[[object], Any]) -> PlainValidator:
    return PlainValidator(lambda values: parse_axis(values, parse))


_VALUE = {"type": ["integer", "string"]}
_SCHEMA = WithJsonSchema({"anyOf": [_VALUE, {"type": "array", "items": _VALUE}]})


class Grid(Section):
    """Every combination of these values is a pool. `10..50:5` is a range."""

    core: Annotated[tuple[int, ...], _axis(partial(parse_count, what="core")), _SCHEMA] = ()
    max: Annotated[tuple[int | None, ...], _axis(partial(parse_bound, what="max")), _SCHEMA] = ()
    queue: Annotated[
        tuple[int | None, ...], _axis(partial(parse_bound, what="queue")), _SCHEMA
    ] = ()
    policy: Annotated[tuple[Policy, ...], _axis(parse_policy), _SCHEMA] = ()

    def __bool__(self) -> bool:
        return bool(self.core or self.max or self.queue or self.policy)

    @property
    def complete(self) -> bool:
        return bool(self.queue and (self.core or self.max))

    def over(self, base: "Grid") -> "Grid":
        """This grid, with the axes that it lacks taken from `base`."""
        return base.model_copy(update={axis: values for axis, values in self if values})

    def around(self, pool: PoolSpec) -> "Grid":
        """This grid, with the axes that it lacks taken from a pool. A fixed pool stays fixed."""
        follows = pool.core == pool.max and (self.core or self.max)
        core, most = ((), ()) if follows else ((pool.core,), (pool.max,))
        return self.over(
            Grid.model_construct(core=core, max=most, queue=(pool.queue,), policy=(pool.policy,))
        )

    def pools(self) -> tuple[list[PoolSpec], list[str]]:
        """The valid cells, and a note on each kind of cell that was skipped.

        Core and max follow each other when only one is given.
        """
        if not self.complete:
            raise InputError(
                "a grid needs queue sizes, and core or max sizes, as in "
                "--core 10,25 --max 50 --queue 0,200."
            )
        cells = math.prod(len(values) or 1 for _, values in self)
        if cells > MAX_CELLS:
            raise InputError(
                f"the grid has {cells:,} cells, over the limit of {MAX_CELLS:,}. "
                "Use wider steps, as in 10..500:10."
            )
        pools: list[PoolSpec] = []
        skipped: dict[str, int] = {}
        for (core, most), queue, policy in product(
            self._sizes(), self.queue, self.policy or ("abort",)
        ):
            if most is not None and core > most:
                why = "core is above max"
            elif policy == "discard-oldest" and queue == 0:
                why = "discard-oldest has nothing to drop from a hand-off queue"
            else:
                pools.append(PoolSpec(core, most, queue, policy))
                continue
            skipped[why] = skipped.get(why, 0) + 1
        notes = [f"Skipped {count} of {cells} grid cells: {why}." for why, count in skipped.items()]
        if not pools:
            raise InputError(f"the grid has no valid pool. {' '.join(notes)} Change those values.")
        return pools, notes

    def _sizes(self) -> Iterable[tuple[int, int | None]]:
        if self.core and self.max:
            return product(self.core, self.max)
        if None in self.max:
            raise InputError("an unbounded max needs core sizes too, as in --core 8.")
        return [(size, size) for size in self.core or self.max if size is not None]
