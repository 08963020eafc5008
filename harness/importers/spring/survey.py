"""Every pool of a configuration, reviewed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.importers.spring import boot
from harness.importers.spring.bulkheads import bulkhead_pools
from harness.importers.spring.custom import custom_pools
from harness.importers.spring.dynamic import dynamic_pools
from harness.importers.spring.mistakes import review
from harness.importers.spring.model import Finding, Pool
from harness.importers.spring.precedence import Loaded, load
from harness.importers.spring.servers import server_pools


@dataclass(frozen=True)
class Survey:
    """It holds pool settings and nothing else of the configuration."""

    files: list[Path]  # Weakest first.
    profiles: list[str]
    other_profiles: list[str]
    virtual_threads: bool | None
    pools: list[Pool]
    scheduler: Pool | None
    implicit: list[Pool]  # Boot's own pools that the configuration leaves at their defaults.
    findings: list[Finding]  # On the files as a whole.

    @property
    def listed(self) -> list[Pool]:
        return [*self.pools, *([self.scheduler] if self.scheduler else [])]


def find_pools(
    path: Path, profile: str | None = None, environ: Mapping[str, str] = os.environ
) -> Survey:
    """The pools that `path` sets up, under `profile` (several with commas) and `environ`."""
    return survey_of(load(path, profile, environ))


def survey_of(loaded: Loaded) -> Survey:
    config = loaded.config
    scheduler = boot.scheduler(config)
    own = [boot.executor(config), *server_pools(config)]
    others = [*bulkhead_pools(config), *dynamic_pools(config), *custom_pools(config)]
    for pool in [*own, scheduler, *others]:
        pool.findings = review(pool)
    return Survey(
        files=loaded.files,
        profiles=loaded.profiles,
        other_profiles=loaded.other_profiles,
        virtual_threads=boot.virtual_threads(config).value,
        pools=[pool for pool in own + others if pool.is_mentioned],
        scheduler=scheduler if scheduler.is_mentioned else None,
        implicit=[pool for pool in [*own, scheduler] if not pool.is_mentioned],
        findings=loaded.findings,
    )
