"""A report as one HTML file that needs no network."""

import base64
import functools
import gzip
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from harness.report.blocks import Report, RowPage
from harness.report.charts import layout, page
from harness.report.charts.looks import INKS
from harness.report.facts import MARKS
from harness.report.text import BACKTICKED, plain_lines

_UNBROKEN = re.compile(r"(?<!\S)--[a-z][a-z-]{0,20}|\d (?:ms|s|min|[KMG]iB)\b")
_ROWS_IN_A_PACK = 25  # Enough to compress well, and few enough to unpack at once.


def to_html(report: Report) -> str:
    packs = _packs(report.rows)
    return _environment().get_template("report.html").render(report=report, packs=packs)


def _packs(rows: Iterable[RowPage]) -> Iterator[tuple[list[int], Markup]]:
    """The rows' own pages, compressed: which rows each pack holds, and its text."""
    template = _environment().get_template("rows.html")
    rest = iter(rows)
    while pages := list(islice(rest, _ROWS_IN_A_PACK)):
        packed = gzip.compress(template.render(pages=pages).encode(), compresslevel=4, mtime=0)
        yield [each.row for each in pages], Markup(base64.b64encode(packed).decode())


@functools.lru_cache(maxsize=4096)
def _as_text(text: str) -> Markup:
    return escape(plain_lines(text))


def _prose(text: str, worded: bool = False) -> Markup:
    """A line must not break inside an option such as --engine, or before a unit."""
    escaped = str(_as_text(text))
    marked = BACKTICKED.sub(r"<code>\1</code>", escaped) if worded else escaped
    return Markup(_UNBROKEN.sub(r'<span class="whole">\g<0></span>', marked))


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: _as_text(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["prose"] = _prose
    environment.filters["slug"] = lambda title: re.sub(r"\W+", "-", title.lower())
    environment.globals |= {"marks": MARKS, "inks": INKS, "page": page, "layout": layout}
    return environment
