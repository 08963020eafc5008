"""Keeps users' text as text, wherever it is shown."""

import re

# Control characters, those that reorder a line, and those that XML or UTF-8 cannot hold.
_UNSHOWABLE = re.compile(
    r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# $ starts maths on GitHub. An underscore inside a word is safe.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")
BACKTICKED = re.compile(r"`(\w[\w.: -]{0,60})`")
_FOLDERS = re.compile(r"""(?<![\w/.~\])-])(?:[A-Za-z]:\\|/)(?:[^/\\\s'"]+[/\\])+""")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def plain(text: object) -> str:
    """One line, with control characters spelt out."""
    return plain_lines(" ".join(str(text).split()))


def plain_lines(text: str) -> str:
    """As `plain`, but keeps line breaks and indentation."""
    return _UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], text.expandtabs(4))


def markdown_text(text: object) -> str:
    """Safe in a paragraph, a heading, a list item or a table cell."""
    return _escaped(plain(text))


def markdown_worded(text: str) -> str:
    """As `markdown_text`, but a `name` stays code."""
    pieces = BACKTICKED.split(plain(text))
    return "".join(f"`{each}`" if at % 2 else _escaped(each) for at, each in enumerate(pieces))


def _escaped(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", text).translate(_ENTITIES)
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def markdown_code(code: str, language: str = "") -> str:
    """A fenced block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{plain_lines(code).rstrip()}\n{fence}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def sentence(text: str) -> str:
    return text if text.endswith((".", ".)", "!", "?", "。")) else f"{text}."


def without_folders(text: str) -> str:
    """Cuts each absolute path to its last part, since a report travels beyond its machine."""
    return _FOLDERS.sub("", text)
