"""Logs that are read line by line: a server's access log, or an application's own."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import polars as pl

from harness.importers.logs import known
from harness.importers.logs.format import NEVER, PERCENT_D, Format, read
from harness.importers.logs.layouts import Syntax
from harness.importers.logs.model import Reading
from harness.importers.logs.skimming import Lines
from harness.importers.options import FitOptions
from harness.importers.selection import METHODS
from harness.importers.times import UNIT_WORDS, unit_in_name
from harness.tables.blocks import Block, line_blocks
from harness.tables.table import LINE, TEXT, Rows, lines_of

STAMP = (
    r"[0-9]{1,2}/[A-Za-z]{3}/[0-9]{4}[: ][0-9:]{8}(?:\.[0-9]+)?(?: [-+][0-9]{4})?"
    r"|[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ][0-9:]{8}(?:[.,][0-9]+)?(?:Z| ?[-+][0-9]{2}:?[0-9]{2})?"
)
ADVICE = {
    "tomcat": 'In Spring Boot, set server.tomcat.accesslog.pattern=%h %l %u %t "%r" %s %b %Dus '
    "(%Dms before Boot 3).",
    "httpd": "In httpd, add %Dus to LogFormat.",
    "nginx": "In nginx, add rt=$request_time to log_format.",
    "envoy": "In Envoy, add %DURATION% to the format.",
    "haproxy": "In HAProxy, add %Ta to log-format.",
}
_TITLES = {"stamp": "the time stamp", "took": "the time taken", "ended": "the end"}
_UNIT = "|".join(UNIT_WORDS.values())
_FIELD = r'(?:"[^"]*"|\[[^\]]*\]|\S+)'
_BARE_TIME = r"[0-9]{1,6}\.[0-9]{3}"  # As nginx writes seconds.
_BARE_TIMES = rf'[ "|\[](?P<largest>{_BARE_TIME}(?:[ ",:|\[\]]+{_BARE_TIME})*)(?![^ ",|\]])'


def share_matching(pattern: str, lines: Sequence[str]) -> float:
    return int(pl.Series(lines, dtype=pl.String).str.contains(pattern).sum()) / max(len(lines), 1)


def read_format(path: Path, form: Format, options: FitOptions) -> Reading:
    parts = {part for pattern in form.patterns for part in _groups(pattern)}
    parts = {"took" if part == "times" else part for part in parts}
    columns = {"name": TEXT} | {part: _TITLES.get(part, part) for part in parts}

    def rows(block: Block) -> Rows:
        return _requests(lines_of(path, block, options.skip_bad_rows), form).renamed(_TITLES)

    def fields(block: Block, names: Sequence[str]) -> pl.DataFrame:
        if names != [TEXT]:
            return rows(block).frame
        return block.lines().to_frame(TEXT).with_row_index(LINE, block.first_line)

    patterns = [_BARE_TIMES if "times" in _groups(each) else each for each in form.patterns]
    separator = "\t" if re.search(r"\\t|\t", form.patterns[0]) else " "
    syntax = Syntax(patterns, separator, accepts=_has_all_bare_times)
    lines = Lines(partial(line_blocks, path), rows, fields, syntax)
    return read(form, lines, columns, options)


def _has_all_bare_times(match: re.Match[str]) -> bool:
    return "largest" not in match.re.groupindex or len(match.re.findall(match.string)) == 1


def _groups(pattern: str) -> list[str]:
    return re.findall(r"\(\?P<(\w+)>", pattern)


def _requests(lines: Rows, form: Format) -> Rows:
    groups = (pl.col(TEXT).str.extract_groups(each).struct.unnest() for each in form.patterns)
    rows = lines.adding(*groups)
    if "times" in rows.frame:
        rows = rows.adding(_largest_bare_time().alias("took"))
    if "took" in rows.frame:  # A sentence or a list may go on after it.
        rows = rows.adding(pl.col("took").str.strip_chars_end(".,"))
    timed = next(part for part in ("took", "ended", "stamp") if part in rows.frame)
    if form.is_request and rows.frame[timed].has_nulls():
        has = pl.when(pl.col(timed).is_null()).then(TEXT).str.contains
        return rows.without((~has(form.is_request) | has(form.no_request)).fill_null(False))
    return rows


def _largest_bare_time() -> pl.Expr:
    """Upstream times may stand beside $request_time, which includes them."""
    unquoted = pl.col("times").str.replace_all(r'"([\d.,: -]*)"|"[^"]*"', " ${1} ")
    fields = unquoted.str.extract_all(r"[^\s|\[\],]+")
    seconds = pl.element().str.extract(f"^({_BARE_TIME})$").cast(pl.Float64)
    return fields.list.eval(seconds).list.max().cast(pl.String)


def recognise(path: Path, head: Sequence[str], options: FitOptions) -> Reading | None:
    fitting = (f for f in known.LINES if all(share_matching(each, head) for each in f.patterns))
    signed = (form for form in known.LINES if share_matching(form.sign, head))
    if not options.duration_column and (form := next(fitting, None) or next(signed, None)):
        return read_format(path, form, options)
    lines = [line for line in head if re.search(STAMP, line)]
    is_access = share_matching(rf"\b(?:{METHODS}) \S+ HTTP/", lines) > 0.5
    form = (_access if is_access else _application)(lines, options) if lines else None
    return read_format(path, form, options) if form else None


def _application(lines: Sequence[str], options: FitOptions) -> Format | None:
    found = _chosen_time(lines, options) or _keyed_time(lines)
    if found is None or not share_matching(found[0], lines):
        return None
    patterns = [_stamp(lines), found[0], *_status(lines)]
    return Format("application", "end", found[1], patterns, is_request=NEVER)


def _stamp(lines: Sequence[str]) -> str:
    leading = rf"^\[?(?P<stamp>{STAMP})"
    return leading if share_matching(leading, lines) == 1 else f"(?P<stamp>{STAMP})"


def _status(lines: Sequence[str]) -> list[str]:
    usual = (r'(?i:status(?:_?code)?)"?[=:] ?"?', r'HTTP/[0-9.]+"? ')
    patterns = [rf"{before}(?P<status>[0-9]{{3}})\b" for before in usual]
    return [pattern for pattern in patterns if share_matching(pattern, lines)][:1]


def _access(lines: Sequence[str], options: FitOptions) -> Format:
    is_common, is_combined = (
        share_matching(p, lines) > 0.5 for p in (known.COMMON, known.COMBINED)
    )
    patterns = [known.COMMON] if is_common else [_stamp(lines), *_status(lines)]
    after_bytes = known.COMBINED if is_combined else known.COMMON + "[^ ]+"
    has_more = not is_common or share_matching(after_bytes + "$", lines) < 1
    servers = ("nginx", "httpd", "tomcat") if is_combined else ("tomcat", "httpd")
    advice = " ".join(ADVICE[server] for server in servers)
    advice += " If it does have times, paste the server's pattern as --log-format." * has_more
    found = _chosen_time(lines, options) or _keyed_time(lines) or _placed_time(lines)
    may_be_last = not found or options.duration_column == "-1"
    if may_be_last and share_matching(after_bytes + " [0-9]+$", lines) > 0.5:
        found = r" (?P<took>[0-9]+)$", PERCENT_D
    if not (found and has_more and share_matching(found[0], lines)):
        return Format("access", "end", patterns=patterns, untimed=advice)
    # Only nginx is sure to stamp the end. httpd's lines look like Tomcat's, and stamp the start.
    return Format("access", "end" if found[1] == "s" else None, found[1], [*patterns, found[0]])


def _chosen_time(lines: Sequence[str], options: FitOptions) -> tuple[str, str | None] | None:
    """The pattern and the unit that --duration-column stands for: a place, or a key."""
    column = options.duration_column
    if not column:
        return None
    if not re.fullmatch(r"-?[1-9]\d?", column):
        return _keyed_time(lines, re.escape(column)) or (f"(?P<took>{NEVER})", None)
    value, skipped = r'["\[]?(?P<took>[^\s"\[\]]*)["\]]?', abs(int(column)) - 1
    if column.startswith("-"):
        return rf"\s{value}(?:\s+{_FIELD}){{{skipped}}}$", None
    return rf"^(?:{_FIELD}\s+){{{skipped}}}{value}", None


def _keyed_time(lines: Sequence[str], keys: str = "") -> tuple[str, str | None] | None:
    """The commonest way in which these lines say `took=100ms`, spelled exactly as they do."""
    for key in [keys] if keys else [known.NGINX_TIME, rf"(?:{known.TOOK})(?:[_.]?(?:{_UNIT}))?"]:
        search = re.compile(
            rf'(?i)([\s",;|\[({{]({key})"?(?:\s?[=:]\s?|\s)"?)(\d[\d.]*)( (?:{_UNIT})\b)?'
        )
        if found := [match for line in lines if (match := search.search(line))]:
            (before, name), _ = Counter(match.group(1, 2) for match in found).most_common(1)[0]
            space = " ?" * any(match[4] for match in found)
            # It never has to look back, which lets the regex engine take its fastest path.
            pattern = rf"{pl.escape_regex(before)}(?P<took>[0-9][0-9.,]*{space}[a-zA-Zµμ]*)"
            return pattern, unit_in_name(name) or nginx_unit(name, [match[3] for match in found])
    return None


def nginx_unit(key: str, values: Sequence[str]) -> str | None:
    """nginx writes seconds with three decimals. Any other spelling has an unknown unit."""
    is_nginx = re.fullmatch(known.NGINX_TIME, key.lower().replace("-", ""))
    return "s" if is_nginx and share_matching(f"^{_BARE_TIME}$", values) > 0.5 else None


def _placed_time(lines: Sequence[str]) -> tuple[str, str | None] | None:
    """A closing time with its unit, as in `(100 ms)`, or else bare seconds."""
    with_unit = rf"[ (](?P<took>[0-9.]+ ?(?:{_UNIT}))\)?$"
    if share_matching(with_unit, lines) > 0.5:
        return with_unit, None
    frame = pl.DataFrame({"times": lines})
    largest = frame.select(_largest_bare_time().cast(pl.Float64)).to_series()
    if not largest.count():
        return None
    closing = f" (?P<took>{_BARE_TIME})$"
    counts = (
        frame["times"]
        .str.replace_all('"[^"]*[A-Za-z][^"]*"', "")
        .str.count_matches(rf'[ "|]{_BARE_TIME}\b[^.]|[ "|]{_BARE_TIME}$')
    )
    is_alone = (counts == 1).all() and share_matching(closing, lines) == 1
    return closing if is_alone else "(?P<times>.*)", "s"
