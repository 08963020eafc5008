"""The titles of the lines to paste, and what those lines leave undone."""

from harness.results.answers import Form, Gap, Lines, Snippet
from harness.wording.phrases import listed

_TITLES = {
    Form.SPRING_KEYS: ("Spring Boot (application.yml)", "yaml"),
    Form.SPRING_CUSTOMIZER: (
        "Spring Boot 3.2 or later (also needed: these settings have no key)",
        "java",
    ),
    Form.JAVA: ("Java (java.util.concurrent)", "java"),
    Form.PYTHON: ("Python", "python"),
    Form.STANDARD_PYTHON: (
        "Python's own executor (the same at these loads, but its queue has no bound)",
        "python",
    ),
}
_SETTINGS = {
    "core": "core size",
    "max": "max size",
    "queue": "queue size",
    "policy": "rejection policy",
    "keep_alive_s": "keep-alive",
    "core_timeout": "core time-out",
    "prestart": "prestarting",
    "growth": "order of growth",
    "queue_kind": "kind of queue",
    "executor": "kind of executor",
}


def snippet_of(lines: Lines) -> Snippet:
    title, language = _TITLES[lines.form]
    return Snippet(title=title, language=language, code=lines.code)


def gap_text(gap: Gap, *, named: bool) -> str:
    subject = f"`{gap.name}`" if named else "this pool"
    settings = listed([_SETTINGS.get(each, each) for each in gap.details], "or")
    return {
        "left-out": f"There are no lines for Spring Boot: no key sets the {settings} of {subject}.",
        "unset": f"No key sets the {settings} of {subject}. See that the Java code does.",
        "new-prefix": f"Boot has no keys of its own for `{gap.name}`, so your code has to read "
        f"{listed(gap.details)}. If it has a prefix already, bind it: "
        '{spring: "FILE:PREFIX"}.',
        "affects": f"The keys for {subject} switch virtual threads, which also changes "
        f"{listed(gap.details)}.",
        "taken-for-hikari": f"The keys take `{gap.name}` to be a Hikari pool of connections.",
    }[gap.kind]
