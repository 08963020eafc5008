"""Words that `size` and `capacity` share."""

from collections.abc import Iterator

from harness.analysis.findings import Code
from harness.results.model import PoolResult
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.spec.units import format_count
from harness.wording.account import account_of
from harness.wording.findings import tell

SIMULATED = "These figures are simulated, and not confirmed on a real engine"


def reason(profile: Profile, row: PoolResult, sentences: int = 1) -> str:
    return " ".join(account_of(profile, row).reasons[:sentences])


def hazards_of(row: PoolResult) -> Iterator[str]:
    for finding in row.judgement.findings:
        if finding.effect == "informs" and finding.code != Code.WARM_UP:
            yield f"At load {row.cell.load:g}: {' '.join(tell(finding, row.cell.setup))}".rstrip()


def provisos(profile: Profile, setup: Setup) -> str:
    """Clauses that belong in the headline, each after a semicolon."""
    said = []
    if profile.uses_cpu and setup.cpus is None:
        said.append("for one CPU core, since the profile has no `cpus`")
    if not profile.long_run:
        said.append("with no long run (`long_run: 0s`)")
    return "".join(f"; {each}" for each in said)


def full_name(setup: Setup) -> str:
    """A lone pool with its options, or else all the numbers of a service."""
    parts = [f"{name}={pool.label}" for name, pool in setup.pools]
    parts = parts if len(parts) > 1 else [setup.specs[0].full_name]
    parts += [f"{name}={size}" for name, size in setup.resources]
    replicas = f"{format_count(setup.replicas, 'replica')} of " * (setup.replicas > 1)
    return replicas + ", ".join(parts)
