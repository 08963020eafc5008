"""Plays a fitted profile on the simulator."""

from dataclasses import replace
from pathlib import Path

from harness.api.sweeping import check
from harness.importers.fitting.rehearsal import Rehearsal, SelfCheck
from harness.importers.fitting.writing import profile_data
from harness.spec.limits import MAX_THREAD_CAP

_NO_LIMIT = {"pool": "cached"}  # Without a stated pool, only the profile's resources hold back.


def play(rehearsal: Rehearsal) -> SelfCheck:
    draft = rehearsal.draft
    if draft.holds_queueing or not draft.pools:
        draft = replace(draft, pools=_NO_LIMIT)
    profile = profile_data(draft, Path()) | {"long_run": "0s"}
    result = check(
        profile, engine="sim", repeats=rehearsal.repeats, max_threads=MAX_THREAD_CAP, fixes=False
    )
    return rehearsal.judge(result.run_rows)
