"""The pool notation: `CORE/MAX/QUEUE[:POLICY]`, or a preset such as `fixed/8`."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, cast, get_args

from harness.errors import InputError
from harness.spec.limits import MAX_POOL_NUMBER
from harness.spec.units import AmbiguousError, format_duration, parse_whole, quote

Policy = Literal["abort", "caller-runs", "discard", "discard-oldest"]
Growth = Literal["queue-first", "threads-first"]
QueueKind = Literal["linked", "array"]
Executor = Literal["thread-pool", "scheduled", "work-stealing", "per-task", "virtual"]

POLICIES: tuple[Policy, ...] = get_args(Policy)
UNBOUNDED = "unbounded"
PRESETS = (
    "fixed/N, single, cached, scheduled/N, single-scheduled, work-stealing/N, per-task, "
    "virtual, spring-boot, tomcat, tomcat/N"
)


@dataclass(frozen=True)
class PoolSpec:
    """One pool's settings. A `max` or `queue` of None is unbounded; queue 0 is a hand-off."""

    core: int
    max: int | None
    queue: int | None
    policy: Policy = "abort"
    keep_alive_s: float = 60.0
    core_timeout: bool = False
    prestart: bool = False
    growth: Growth = "queue-first"
    queue_kind: QueueKind = "linked"
    executor: Executor = "thread-pool"
    preset: str | None = None

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise InputError(f"pool {self.label}: {problem}")

    def _problem(self) -> str | None:
        if self.max is not None and self.max < 1:
            return "max is 0, so no task could run. Raise it to 1 or more."
        if self.max is not None and self.max < self.core:
            return (
                f"max is {self.max}, below core ({self.core}). "
                f"Raise max to {self.core} or more, or lower core."
            )
        if self.policy == "discard-oldest" and self.queue == 0:
            return (
                "discard-oldest has nothing to drop from a hand-off queue (the JDK overflows "
                "its stack). Give it a queue, or use discard."
            )
        if self.core_timeout and self.keep_alive_s == 0:
            return "core time-out needs a keep-alive above zero. Set one, such as 60s."
        if self.queue_kind == "array" and self.queue is None:
            return "an array queue cannot be unbounded. Give it a size, or use a linked queue."
        return None

    @property
    def label(self) -> str:
        sizes = f"{self.core}/{show_bound(self.max)}/{show_bound(self.queue)}"
        return self.preset or sizes + ("" if self.policy == "abort" else f":{self.policy}")

    @property
    def options(self) -> list[str]:
        """The settings that the label does not show, in words."""
        usual = _as_labelled(self.label)
        words = {
            "keep_alive_s": f"keep-alive {format_duration(self.keep_alive_s)}",
            "core_timeout": "core time-out" if self.core_timeout else "no core time-out",
            "prestart": "prestarted" if self.prestart else "not prestarted",
            "growth": self.growth,
            "queue_kind": f"{self.queue_kind} queue",
        }
        return [text for key, text in words.items() if getattr(self, key) != getattr(usual, key)]

    @property
    def full_name(self) -> str:
        return f"{self.label} ({', '.join(self.options)})" if self.options else self.label

    @property
    def threads_before_queueing(self) -> float:
        """How far the pool grows before a task has to wait. It may be infinite."""
        if self.queue == 0 or self.growth == "threads-first":
            return self.max or math.inf
        return max(self.core, 1)

    @property
    def most_threads(self) -> float:
        """The threads that the pool can reach: with a queue that never fills, not its max."""
        return self.threads_before_queueing if self.queue is None else self.max or math.inf

    @property
    def grows_when_full(self) -> bool:
        """Whether it has threads that only a full queue would start."""
        return self.threads_before_queueing < self.most_threads

    def resized(self, core: int, most: int | None, queue: int | None) -> "PoolSpec":
        """The same kind of pool with other sizes."""
        if (core, most, queue) == (self.core, self.max, self.queue):
            return self
        if self.executor in ("scheduled", "work-stealing"):
            return _fixed(core, self.executor, f"{self.executor}/{core}")
        return replace(self, core=core, max=most, queue=queue, preset=None)

    def with_options(self, **options: Any) -> "PoolSpec":
        """A copy with those options that are not None."""
        changed = replace(self, **{key: new for key, new in options.items() if new is not None})
        if changed != self and self.executor != "thread-pool":
            raise InputError(
                f"pool {self.label}: this executor has no such setting as "
                f"{', '.join(changed.options)}. Leave that out, or run this pool separately."
            )
        return changed


def show_bound(bound: int | None) -> int | str:
    return UNBOUNDED if bound is None else bound


def parse_bound(text: object, what: str) -> int | None:
    """A max or a queue size. Java writes unbounded as Integer.MAX_VALUE."""
    if str(text).strip().lower() == UNBOUNDED:
        return None
    number = parse_count(text, what, f" or {UNBOUNDED}")
    return None if number == MAX_POOL_NUMBER else number


def parse_count(text: object, what: str, alternative: str = "") -> int:
    try:
        if (count := parse_whole(text)) <= MAX_POOL_NUMBER:
            return count
    except AmbiguousError as error:
        raise InputError(f"{what}: {error}") from None
    except InputError:
        pass
    raise InputError(
        f"{what} is {quote(str(text).strip())}. "
        f"Write a whole number from 0 to {MAX_POOL_NUMBER}{alternative}."
    )


def parse_policy(text: object) -> Policy:
    """Also reads the JDK's class names, such as CallerRunsPolicy."""
    letters = re.sub(r"[-_ ]|policy$", "", str(text).strip().lower())
    for policy in POLICIES:
        if letters == policy.replace("-", ""):
            return policy
    raise InputError(f"{quote(text)} is not a rejection policy. Use one of {', '.join(POLICIES)}.")


def parse_pool(text: object) -> PoolSpec:
    sizes, colon, policy = str(text).lower().partition(":")
    parts = [part.strip() for part in sizes.split("/")]
    if len(parts) == 3:
        try:
            core, most = parse_count(parts[0], "core"), parse_bound(parts[1], "max")
            queue = parse_bound(parts[2], "queue")
            chosen = parse_policy(policy) if colon else "abort"
        except InputError as error:
            raise InputError(f"pool {quote(text)}: {error}") from None
        return PoolSpec(core, most, queue, chosen)
    preset = _preset(parts)
    if preset is None:
        raise InputError(
            f"{quote(text)} is not a pool. Write CORE/MAX/QUEUE[:POLICY], as in 10/50/200 or "
            f"2/4/8:caller-runs, or one of {PRESETS}."
        )
    if colon:
        raise InputError(
            f"pool {quote(text)}: a preset takes no policy. Write its sizes out, as in "
            "8/8/100:caller-runs."
        )
    return preset


_as_labelled = lru_cache(maxsize=4096)(parse_pool)


def _preset(parts: list[str]) -> PoolSpec | None:
    match parts:
        case ["fixed" | "scheduled" | "work-stealing" as name, size]:
            threads = parse_count(size, f"the size of {name}/N")
            return _fixed(threads, name, f"{name}/{threads}")
        case ["single"]:
            return _fixed(1, "fixed", "single")
        case ["single-scheduled"]:
            return _fixed(1, "scheduled", "single-scheduled")
        case ["cached"]:
            return PoolSpec(0, None, 0, preset="cached")
        case ["per-task" | "virtual" as name]:
            executor = cast(Executor, name)
            return PoolSpec(0, None, 0, keep_alive_s=0, executor=executor, preset=name)
        case ["spring-boot"]:
            return PoolSpec(8, None, None, core_timeout=True, preset="spring-boot")
        case ["tomcat"]:
            return _tomcat(200, "tomcat")
        case ["tomcat", size]:
            threads = parse_count(size, "the size of tomcat/N")
            return _tomcat(threads, f"tomcat/{threads}")
    return None


def _tomcat(most: int, preset: str) -> PoolSpec:
    return PoolSpec(min(10, most), most, None, prestart=True, growth="threads-first", preset=preset)


def _fixed(threads: int, family: str, preset: str) -> PoolSpec:
    executor = cast(Executor, "thread-pool" if family == "fixed" else family)
    return PoolSpec(threads, threads, None, keep_alive_s=0, executor=executor, preset=preset)
