"""`--log-format`: a server's own pattern, as a `Format`."""

import html
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from harness.errors import InputError, quote
from harness.importers.logs.format import HTTP_FAILURE, NO_REPLY, PERCENT_D, Format
from harness.importers.logs.lines import ADVICE, STAMP, share_matching
from harness.importers.options import Marks


@dataclass(frozen=True)
class _Variable:
    part: str = ""
    unit: str | None = None
    marks: Marks | None = None
    shape: str = ""  # Needed only if the value may hold the text that follows it.


@dataclass(frozen=True)
class _Dialect:
    server: str
    sign: str  # What only this server's patterns hold.
    variable: str
    meanings: Mapping[str, _Variable]  # By a regular expression for the variable.
    marks: Marks | None


_REQUEST = _Variable(shape=r'(?:[^ "]+ (?:[^ "\\]|\\.)+ [^ "]+|(?:[^"\\]|\\.)*)')
_DATE, _EPOCH = f"(?:{STAMP})", r"[0-9.]+"
_PERCENT = r"%[<>]?(?:!?[0-9,]+)?(?:\{[^}]*\})?[a-zA-Z]"
_APACHE = {
    r"%t": _Variable("stamp", shape=_DATE),
    r"%\{begin\b.*\}t": _Variable("stamp", marks="start", shape=f"{_DATE}|{_EPOCH}"),
    r"%\{end\b.*\}t": _Variable("stamp", marks="end", shape=f"{_DATE}|{_EPOCH}"),
    r"%\{.*\}t": _Variable("stamp", shape=f"{_DATE}|{_EPOCH}"),
    **{rf"%\{{{unit}\}}T": _Variable("took", unit) for unit in ("ns", "us", "ms", "s")},
    r"%(\{fracsec\})?T": _Variable("took", "s"),
    r"%[<>]?s": _Variable("status"),
    r"%m": _Variable("method"),
    r"%U": _Variable("name"),
    r"%r": _REQUEST,
}
_DIALECTS = [
    _Dialect(
        "envoy",
        "%START_TIME|%DURATION%",
        r"%[A-Z_]+(?:\([^)]*\))?(?::\d+)?%",
        {
            r"%START_TIME.*": _Variable("stamp", shape=f"{_DATE}|{_EPOCH}"),
            r"%DURATION%": _Variable("took", "ms"),
            r"%RESPONSE_CODE%": _Variable("status"),
            r"%REQ\(:METHOD\)%": _Variable("method"),
            r"%REQ\(.*:PATH\).*": _Variable("name"),
        },
        "start",
    ),
    _Dialect(
        "nginx",
        r"\$\{?[a-z]",
        r"\$\{\w+\}|\$\w+",
        {
            r"\$\{?time_(local|iso8601)\}?": _Variable("stamp", shape=_DATE),
            r"\$\{?msec\}?": _Variable("stamp"),
            r"\$\{?request_time\}?": _Variable("took", "s"),
            r"\$\{?status\}?": _Variable("status"),
            r"\$\{?request_method\}?": _Variable("method"),
            r"\$\{?(request_)?uri\}?": _Variable("name"),
            r"\$\{?request\}?": _REQUEST,
            r"\$\{?(upstream_.*|http_x_forwarded_for)": _Variable(
                shape=r"[^ ,]*(?:(?:,| :) [^ ,]*)*"
            ),
        },
        "end",
    ),
    _Dialect(
        "haproxy",
        r"%(?:Ta|Tt|ST|tr)\b",
        r"%(?:\{[^}]*\})?(?:\[[^\]]*\]|[a-zA-Z]+)",
        {
            r"%(t|tr|trg|trl|T|Tl)": _Variable("stamp", shape=_DATE),
            r"%T[at]": _Variable("took", "ms"),
            r"%ST": _Variable("status"),
            r"%(\{.*\})?(r|hr|hs)": _Variable(shape=".*?"),
        },
        "start",
    ),
    _Dialect(
        "httpd", r"%>s|^\s*LogFormat", _PERCENT, _APACHE | {"%D": _Variable("took", "us")}, "start"
    ),
    # httpd may spell its patterns so too, which leaves the meaning of the stamp open.
    _Dialect("tomcat", _PERCENT, _PERCENT, _APACHE | {"%D": _Variable("took", PERCENT_D)}, None),
]
_COMMON = '%h %l %u %t "%r" %s %b'
_NAMED = {"common": _COMMON, "combined": _COMMON + ' "%{Referer}i" "%{User-Agent}i"'}


def _bare(pasted: str) -> str:
    """The pattern, without the setting that holds it in the server's configuration."""
    text = pasted.strip().rstrip(";")
    if re.match(r"(LogFormat|log[-_]format)\s", text):
        words = shlex.split(text)[1:]
        return "".join(word for word in words if re.search(r"[%$\s{}\"]", word))
    text = re.sub(r"^[\w.-]*(pattern|[fF]ormat)\s*[=:]\s*", "", text)
    if re.fullmatch(r"'.*'|\"[^\"]*(\\\"[^\"]*)*\"", text, re.DOTALL):
        text = "".join(shlex.split(text))
    text = html.unescape(text) if "&quot;" in text else text
    return _NAMED.get(text, text).replace('\\"', '"').removesuffix("\\n")


def format_of(path: Path, pasted: str, head: Sequence[str]) -> Format:
    try:
        pattern = _bare(pasted).replace("\\t", "\t")
    except ValueError:
        raise InputError(
            "--log-format has a quote that is never closed. Paste all of it."
        ) from None
    text = f"{pasted} {pattern}"
    dialect = next((each for each in _DIALECTS if re.search(each.sign, text)), _DIALECTS[-1])
    pieces = re.split(f"({dialect.variable})", pattern)
    regex, parts = _regex(pieces, dialect)
    if "stamp" not in parts:
        raise InputError(
            f"--log-format {quote(pasted)} has no time stamp. Paste the pattern from the "
            "configuration of Tomcat, httpd, nginx, Envoy or HAProxy, in single quotes."
        )
    # Syslog, or a container's runtime, may put something before each line.
    anchored = next((a + regex for a in ("^", r"\s") if share_matching(a + regex, head)), None)
    if anchored is None:
        raise InputError(
            f"{path} has no line of the form that --log-format gives. It starts with "
            f"{quote(head[0])}. Paste the pattern with which this file was written."
        )
    is_proxy = dialect.server in ("envoy", "haproxy")
    return Format(
        dialect.server,
        parts["stamp"].marks or dialect.marks,
        parts["took"].unit if "took" in parts else None,
        [anchored],
        failure=NO_REPLY if is_proxy else HTTP_FAILURE,
        untimed=None if "took" in parts else ADVICE[dialect.server],
    )


def _regex(pieces: Sequence[str], dialect: _Dialect) -> tuple[str, dict[str, _Variable]]:
    """`pieces` are text and variables in turn. The expression stops after the last part."""
    variables = [
        next((v for key, v in dialect.meanings.items() if re.fullmatch(key, word)), _Variable())
        for word in pieces[1::2]
    ]
    # The first variable for each part counts, but a time in seconds may be rounded to whole ones.
    worst_first = sorted(range(len(variables)), key=lambda at: (variables[at].unit != "s", -at))
    places = {variables[at].part: at for at in worst_first}
    places.pop("", None)
    regex = pl.escape_regex(pieces[0])
    for at in range(max(places.values(), default=-1) + 1):
        variable, word, following = variables[at], pieces[2 * at + 1], pieces[2 * at + 2]
        if following.startswith('"'):
            shape = r'(?:[^"\\]|\\.)*'
        else:
            stop = pl.escape_regex(following[0]) if following else r" ?\""
            shape = variable.shape or ("[0-9.]*" if variable.part == "took" else f"[^{stop}]*")
        group = f"?P<{variable.part}>" if places.get(variable.part) == at else "?:"
        value = r"\+?" * (variable.part == "took") + f"({group}{shape})"
        is_bracketed = word in ("%t", "%{begin}t", "%{end}t") and dialect.server != "haproxy"
        regex += (rf"\[{value}\]" if is_bracketed else value) + pl.escape_regex(following)
        regex += "$" * (at == len(variables) - 1)
    return regex, {part: variables[at] for part, at in places.items()}
