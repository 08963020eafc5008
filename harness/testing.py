"""The part of the pytest plugin that plays runs."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import filelock
import pytest

from harness.api.choosing import Loads, Pools
from harness.api.options import RunOptions, make_engine
from harness.api.result import Result
from harness.api.sweeping import check
from harness.errors import PoolproofError
from harness.report.text import plain_lines
from harness.spec.profile_file import ProfileLike


@dataclass(frozen=True)
class AssertBacked:
    """The type of the `assert_backed` fixture."""

    config: pytest.Config

    def __call__(
        self,
        profile: ProfileLike,
        pool: Pools = None,
        *,
        spring: Pools = None,
        spring_profile: str | None = None,
        load: Loads = None,
        **options: Unpack[RunOptions],
    ) -> Result:
        __tracebackhide__ = True
        engine = self.config.getoption("poolproof_engine") or self.config.getini("poolproof_engine")
        options = RunOptions(engine=engine or None, out_under=self._out_under()) | options
        with self._turn(options):
            result = check(
                profile, pool, spring=spring, spring_profile=spring_profile, load=load, **options
            )
        if not result.backed:
            lines = [
                result.explanation,
                *([f"Report: {result.report_path}"] if result.report_path else []),
                f"Repeat it with: {result.manifest.command}",
            ]
            raise AssertionError(plain_lines("\n".join(lines)))
        return result

    def _out_under(self) -> Path:
        config = self.config
        if asked := config.getoption("poolproof_out"):
            return config.invocation_params.dir / str(asked)
        return config.rootpath / str(config.getini("poolproof_out") or "reports")

    def _turn(self, options: RunOptions) -> contextlib.AbstractContextManager[object]:
        """One check already fills the machine with real runs, so xdist's workers take turns."""
        if hasattr(self.config, "workerinput") and make_engine(options).real:
            return filelock.FileLock(self._out_under() / ".pytest.lock")
        return contextlib.nullcontext()


class DecisionFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        item = Decision.from_parent(self, name="backed")
        item.add_marker("poolproof")
        yield item


class Decision(pytest.Item):
    def runtest(self) -> None:
        try:
            AssertBacked(self.config)(self.path)
        except (AssertionError, PoolproofError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"decision {self.path.name}"
