"""The user's cache folder, for what engines compile."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import platformdirs


def cache_folder(engine: str) -> Path:
    chosen = os.environ.get("POOLPROOF_CACHE") or platformdirs.user_cache_dir("poolproof")
    return Path(chosen).expanduser().absolute() / engine


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
