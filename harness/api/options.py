"""The keyword arguments that the API's functions share, and how they are read."""

import os
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from pydantic import BaseModel, ValidationError

from harness.engines.base import Caps, Engine, engine_class
from harness.errors import InputError
from harness.runner.progress import Progress
from harness.spec.fields import suggest
from harness.spec.grid import axis_text
from harness.spec.limits import MAX_REPEATS, MAX_THREAD_CAP
from harness.spec.problems import problems_in
from harness.spec.units import parse_size, quote

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
PathLike = str | os.PathLike[str]
Headers = Mapping[str, str] | Iterable[str] | str
Statuses = str | int | Iterable[int]
DEFAULT_REPEATS = 5
DEFAULT_SEED = 1


class EngineOptions(TypedDict, total=False):
    engine: str | None
    jvm_options: Sequence[str]
    max_threads: int | None
    max_memory: str | None


class PoolSettings(TypedDict, total=False):
    keep_alive: str | None
    core_timeout: bool | None
    prestart: bool | None
    growth: str | None
    queue_kind: str | None


class ServiceOptions(TypedDict, total=False):
    vary: str | Sequence[str] | None
    resource: str | Sequence[str] | Mapping[str, object] | None
    replicas: int | str | Sequence[int | str] | None


class OwnServiceOptions(TypedDict, total=False):
    service: str | Sequence[str] | None  # A command, or its words.
    url: str | None
    ready: str | None
    metrics: str | None
    warm_up: str | None
    method: str | None
    headers: Headers | None
    body: str | bytes | None
    rejected: Statuses | None


class OwnCodeOptions(TypedDict, total=False):
    task: str | Callable[[], object] | None  # A function, its MODULE:FUNCTION, or a Java class.
    classpath: PathLike | Sequence[PathLike] | None


class RunOptions(
    EngineOptions, PoolSettings, ServiceOptions, OwnServiceOptions, OwnCodeOptions, total=False
):
    """Each is the command-line option of the same name. None stands for its default."""

    repeats: int | None
    seed: int | None
    jobs: int | None
    scheduler: str | None
    fixes: bool | None  # False: do not look for fixes of a setup that is refuted.
    out: PathLike | None
    out_under: PathLike | None  # Without `out`: make a new result folder inside this one.
    resume: bool
    junit: PathLike | None
    progress: Progress | None


@dataclass(frozen=True)
class Settings:
    """`RunOptions`, checked and with the defaults filled in."""

    given: RunOptions
    repeats: int
    seed: int
    jobs: int | None
    out: Path | None
    progress: Progress


def refuse_unknown(options: Iterable[str], known: Collection[str]) -> None:
    """What Python does for a function without `**options`."""
    for key in options:
        if key not in known:
            raise TypeError(f"unexpected keyword argument {key!r}. {suggest(key, sorted(known))}")


def read_settings(options: RunOptions) -> Settings:
    refuse_unknown(options, RunOptions.__annotations__)
    out, seed = options.get("out"), _whole(options, "seed", 0, 2**63 - 1)
    if options.get("resume") and out is None:
        raise InputError("--resume needs the folder to go on with. Add --out FOLDER.")
    return Settings(
        given=options,
        repeats=_whole(options, "repeats", 1, MAX_REPEATS) or DEFAULT_REPEATS,
        seed=DEFAULT_SEED if seed is None else seed,
        # Two copies of a service, or of a user's code, may share a database.
        jobs=_whole(options, "jobs", 1, 1024)
        or (1 if options.get("service") or options.get("task") else None),
        out=None if out is None else Path(out),
        progress=options.get("progress") or Progress(),
    )


def make_engine(options: EngineOptions, name: str | None = None) -> Engine:
    for key in filter(options.get, OwnServiceOptions.__annotations__):
        raise InputError(f"{flag(key)} is for your own service. Add --service.")
    for key in filter(options.get, OwnCodeOptions.__annotations__):
        raise InputError(
            f"{flag(key)} is for check and sweep. They save the measured times as a profile, "
            "which every command can take."
        )
    name = (name or options.get("engine") or "python").lower()
    memory, usual = options.get("max_memory"), engine_class(name).caps
    caps = Caps(
        _whole(options, "max_threads", 1, MAX_THREAD_CAP) or usual.threads,
        usual.memory_bytes if memory is None else read_option("max_memory", parse_size, memory),
    )
    settings: dict[str, Any] = {"caps": caps}
    if jvm_options := options.get("jvm_options"):
        if name != "jvm":
            raise InputError(f"--jvm-option: the {name} engine runs no JVM. Use --engine jvm.")
        settings["options"] = tuple(as_list(jvm_options))
    return engine_class(name)(**settings)


def flag(key: object) -> str:
    return "--" + {"jvm_options": "jvm-option", "headers": "header"}.get(
        str(key), str(key)
    ).replace("_", "-")


def read_option(key: str, parse: Callable[[Any], T], value: object) -> T:
    try:
        return parse(value)
    except InputError as error:
        raise InputError(f"{flag(key)}: {error}") from None


def read_model(model: type[M], options: Mapping[str, object]) -> M:
    """Reads those options that are also keys of a section of the profile."""
    keys = [field.alias or name for name, field in model.model_fields.items()]
    try:
        return model.model_validate(
            {key: options[key] for key in keys if options.get(key) is not None}
        )
    except ValidationError as error:
        problems = (f"{flag(path[0])}: {text}" for path, text in problems_in(error, model))
        raise InputError("\n  ".join(problems)) from None


def as_list(value: object) -> list[Any]:
    """A mapping gives its items as the command line has them: NAME=VALUE."""
    if isinstance(value, Mapping):
        return [f"{name}={','.join(map(str, as_list(each)))}" for name, each in value.items()]
    if isinstance(value, Sequence) and not isinstance(value, str):
        return list(value)
    return [] if value is None else [value]


def command_line(words: Sequence[str], options: Mapping[str, object]) -> str:
    """The command that asks for the same runs. Where results go is left out."""
    parts = ["poolproof", *words]
    for key, value in options.items():
        if key in ("out", "out_under", "resume", "junit", "progress", "scheduler") or value in (
            None,
            (),
        ):
            continue
        if isinstance(value, bool):
            parts.append(flag(key if value else f"no_{key}"))
        elif key == "jvm_options":
            parts += [f"{flag(key)}={each}" for each in as_list(value)]
        elif key in ("pool", "spring", "resource"):
            parts += [word for each in as_list(value) for word in (flag(key), str(each))]
        else:
            join = axis_text if key == "load" else ",".join
            parts += [flag(key), join(map(str, as_list(value)))]
    return shlex.join(parts)


def _whole(options: Mapping[str, object], key: str, least: int, most: int) -> int | None:
    value = options.get(key)
    if value is None or (isinstance(value, int) and least <= value <= most):
        return value
    raise InputError(f"{flag(key)} is {quote(value)}. Use a whole number from {least} to {most:,}.")
