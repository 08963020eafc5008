"""Every pool of a configuration, reviewed."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness.importers.spring import boot
from harness.importers.spring.custom import custom_pools
from harness.importers.spring.libraries import library_pools
from harness.importers.spring.loading import Loaded, load
from harness.importers.spring.mistakes import review
from harness.importers.spring.model import Finding, Pool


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
    servers = [boot.executor(config), boot.tomcat(config)]
    scheduler, has_scheduler = boot.scheduler(config)
    pools = [pool for pool, mentioned in servers if mentioned]
    pools += [*library_pools(config), *custom_pools(config)]
    implicit = [pool for pool, mentioned in [*servers, (scheduler, has_scheduler)] if not mentioned]
    for pool in pools + implicit + ([scheduler] if has_scheduler else []):
        pool.findings = review(pool)
    return Survey(
        files=loaded.files,
        profiles=loaded.profiles,
        other_profiles=loaded.other_profiles,
        virtual_threads=boot.virtual_threads(config).value,
        pools=pools,
        scheduler=scheduler if has_scheduler else None,
        implicit=implicit,
        findings=loaded.findings,
    )
