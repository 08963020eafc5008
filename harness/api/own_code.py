"""`--task`: the user's own function or class, in place of a profile's steps."""

import os
from dataclasses import replace

from harness.api.options import RunOptions, as_list, make_engine
from harness.api.profiles import Notify
from harness.engines.own.engine import OwnCodeEngine
from harness.errors import InputError, quote
from harness.spec.profile import Profile


def task_engine(options: RunOptions) -> OwnCodeEngine:
    others = options.copy()
    task, classpath = others.pop("task", None), others.pop("classpath", None)
    if not task:
        raise InputError("--classpath is for a Java class of your own. Name that with --task.")
    for key in filter(options.get, ("scheduler", "service")):
        raise InputError(f"--task calls your code on this machine. Leave out --{key}.")
    plain = make_engine(others, options.get("engine") or ("jvm" if classpath else None))
    if plain.name == "jvm" and isinstance(task, str):
        from harness.engines.own.java import JavaTaskEngine

        entries = os.pathsep.join(map(os.fspath, as_list(classpath)))
        return JavaTaskEngine(**vars(plain), task=task, classpath=entries or _usual_classpath())
    if plain.name != "python" or classpath:
        raise InputError(
            f"--task: the {plain.name} engine cannot call this. Use --engine python for a Python "
            "function, or --engine jvm and --classpath for a Java class."
        )
    from harness.engines.own.python import PythonTaskEngine, sent_function

    if isinstance(task, str):
        return PythonTaskEngine(plain.caps, task)
    if not callable(task):
        raise InputError(f"task is {quote(task)}. Give a function, or its name as MODULE:FUNCTION.")
    return PythonTaskEngine(plain.caps, **sent_function(task))


def _usual_classpath() -> str:
    """As the `java` command has it."""
    return os.environ.get("CLASSPATH") or "."


def without_steps(profile: Profile, notify: Notify) -> Profile:
    if not profile.steps:
        return profile
    notify(f"Your task takes the place of the `steps` of {profile.source.name}.")
    data = {key: value for key, value in profile.source.data.items() if key != "steps"}
    return profile.model_copy(update={"steps": []}).with_source(replace(profile.source, data=data))
