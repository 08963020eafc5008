"""Reads the files of earlier formats as today's. Nothing is written back."""

import json
import re
import shlex
from contextlib import suppress
from typing import Any

from harness.analysis.windows import Stretch
from harness.errors import InputError
from harness.results.model import Manifest, Row
from harness.spec.pool import parse_pool
from harness.spec.setup import ONLY_POOL

_NEEDLESS_ZERO = re.compile(r"^(\s*[0-9]{1,3}\.[0-9]{2})0(?![0-9])")
_FREE_TEXT = ("description", "name", "replay", "uses")


def upgraded_profile(value: Any, key: str = "") -> Any:
    """What is now refused as ambiguous gets the reading that format 1 played."""
    if isinstance(value, dict):
        return {name: upgraded_profile(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [upgraded_profile(each, key) for each in value]
    if not isinstance(value, str) or key in _FREE_TEXT:
        return value
    if key in ("core", "max", "queue"):  # 1,000 was a list of 1 and 0.
        value = re.sub(r"(^|,)0+(?=[0-9])", r"\1", value)
    if key == "cpu":
        value = re.sub(r"m\s*$", "min", value)
    return _NEEDLESS_ZERO.sub(r"\1", value)


def upgraded_row(row: Row) -> Row:
    """Format 1 has no `setup` column, since a row was one pool."""
    return row if "setup" in row else row | {"setup": row.get("pool")}


def upgraded_verdicts(text: str, manifest: Manifest) -> str:
    if manifest.format_version > 1:
        return text
    try:
        verdicts = json.loads(text)
        verdicts["under_test"] = _under_test(verdicts, manifest)
        verdicts["pools"] = [_pool_result(each) for each in verdicts["pools"]]
        if answer := verdicts.get("answer"):
            answer |= {"kind": "told", "own_verdict": _own_verdict(verdicts, manifest)}
    except (KeyError, TypeError, IndexError) as error:
        raise ValueError(f"it is not as format 1 has it: {error!r}") from None
    return json.dumps(verdicts)


def _under_test(verdicts: dict[str, Any], manifest: Manifest) -> list[int]:
    """Format 1 put that pool first among the featured ones, but did not say if there was one."""
    names = [each["name"] for each in verdicts["pools"]]
    first = names[next(iter(verdicts["featured"]), 0)]
    named = manifest.kind != "sweep" or {"--pool", "--spring"} & set(shlex.split(manifest.command))
    with suppress(InputError):
        named = named or parse_pool(manifest.profile.get("pool")).label == first
    return [at for at, name in enumerate(names) if named and name == first]


def _own_verdict(verdicts: dict[str, Any], manifest: Manifest) -> str | None:
    """Of a `capacity` whose ranges leave out the profile's own load."""
    ranges = verdicts["answer"].get("holding_loads", ())
    if manifest.kind != "capacity" or not ranges or any(low <= 1 <= high for low, high in ranges):
        return None
    own = [each["judgement"]["verdict"] for each in verdicts["pools"] if each["cell"]["load"] == 1]
    return "refuted" if "refuted" in own else "inconclusive"


def _pool_result(old: dict[str, Any]) -> dict[str, Any]:
    pool, judgement = old["cell"]["pool"], old["judgement"]
    setup: dict[str, Any] = {"pools": [[ONLY_POOL, pool]]}
    if pool["executor"] == "external":
        setup = {"pools": [], "target": pool["preset"]}
    return old | {
        "cell": {"setup": setup, "load": old["cell"]["load"]},
        "judgement": judgement
        | {"checks": [each | {"window": _window(each["window"])} for each in judgement["checks"]]},
        "prose": {
            "explanation": old["explanation"],
            "advice": old["advice"],
            "findings": {each["code"]: each["text"] for each in judgement["findings"]},
        },
    }


def _window(words: str) -> dict[str, Any]:
    if stage := re.fullmatch(r"the first minute of stage (\d+)", words):
        return {"stretch": Stretch.FIRST_MINUTE, "stage": int(stage[1])}
    return {"stretch": Stretch.GROWTH} if words else {}
