"""SVG to PNG. It is also a script, which must start quickly and so imports nothing of ours."""

import importlib.util
import sys
from pathlib import Path

import resvg_py

_ZOOM = 1.5
_FIRST_WIDE_LETTER = "\u2e80"


def to_png(svg: str) -> bytes:
    """In matplotlib's font, so that it looks the same everywhere."""
    package = importlib.util.find_spec("matplotlib")  # Importing it would take too long.
    assert package and package.origin
    fonts = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf"
    return resvg_py.svg_to_bytes(
        svg_string=svg,
        zoom=_ZOOM,
        font_files=[str(fonts / name) for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")],
        # The machine's own fonts are slow to list, and only Korean, Chinese and such need them.
        skip_system_fonts=max(svg) < _FIRST_WIDE_LETTER,
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(to_png(sys.stdin.buffer.read().decode()))
