"""The pools that a Spring Boot configuration sets up."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.importers.spring import Survey, display, find_pools


class PoolListing(Survey):
    """It holds pool settings, and no other value of the configuration."""

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return display.as_json(self)

    def __str__(self) -> str:
        return display.as_text(self)


def pools(
    file: str | os.PathLike[str], *, spring_profile: str | Sequence[str] | None = None
) -> PoolListing:
    """Reads `file` and what Boot would read with it. Of several profiles, the last wins."""
    profiles = [spring_profile] if isinstance(spring_profile, str) else spring_profile or []
    return PoolListing(**vars(find_pools(Path(file), ",".join(profiles))))
