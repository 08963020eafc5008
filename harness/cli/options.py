"""Options that several commands share. Their values go to the API under the same names."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

F = TypeVar("F", bound=Callable[..., Any])
DEFAULT_OUT_UNDER = "reports"


def together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def choice(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


class Whole(click.ParamType):  # type: ignore[type-arg]  # Generic only in the newest click.
    """A count, spelled as in a profile: 1000, 1,000 or 10k."""

    name = "integer"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        from harness.spec.units import parse_whole

        try:
            return parse_whole(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


def complete_profile(
    ctx: click.Context, param: click.Parameter, start: str
) -> list[CompletionItem]:
    from harness.spec.builtin import builtin_profiles

    names = [CompletionItem(name) for name in builtin_profiles() if name.startswith(start)]
    return names if names and start else [CompletionItem(start, type="file")]


profile_argument = click.argument("profile", shell_complete=complete_profile)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

engine_option = click.option(
    "--engine",
    type=choice("python", "jvm", "sim", "http"),
    help="What plays the runs.  [default: python]",
)

engine_limits = together(
    click.option(
        "--jvm-option",
        "jvm_options",
        multiple=True,
        metavar="FLAG",
        help="A flag for the JVM, such as -Xmx512m. May repeat.",
    ),
    click.option(
        "--max-threads",
        type=Whole(),
        metavar="N",
        help="Stop a run at this many threads.  [default: 2000; on sim 30000]",
    ),
    click.option(
        "--max-memory",
        metavar="SIZE",
        help="Stop a run at this much growth.  [default: 2GiB; on sim none]",
    ),
)

pool_choice = together(
    click.option(
        "--pool",
        multiple=True,
        metavar="POOL",
        help="CORE/MAX/QUEUE[:POLICY], or a preset such as fixed/8. NAME=POOL replaces one of "
        "several pools. May repeat.",
    ),
    click.option(
        "--spring",
        multiple=True,
        type=click.Path(readable=False),
        metavar="FILE[:PREFIX]",
        help="Take the pool from a Spring config.",
    ),
    click.option("--spring-profile", metavar="NAME", help="The Spring profiles to activate."),
)

pool_settings = together(
    click.option(
        "--keep-alive", metavar="TIME", help="How long a spare thread idles.  [default: 60s]"
    ),
    click.option(
        "--core-timeout/--no-core-timeout", default=None, help="Let core threads retire too."
    ),
    click.option("--prestart/--no-prestart", default=None, help="Start the core threads up front."),
    click.option(
        "--growth",
        type=choice("queue-first", "threads-first"),
        help="As the JDK grows, or as Tomcat does.",
    ),
    click.option("--queue-kind", type=choice("linked", "array"), help="The JDK's queue class."),
)

grid_options = together(
    click.option("--core", metavar="LIST", help="Core sizes: 10,25 or 10..50 or 10..50:5."),
    click.option("--max", metavar="LIST", help="Max sizes; may be 'unbounded'."),
    click.option(
        "--queue", metavar="LIST", help="Queue sizes; 0 is a hand-off; may be 'unbounded'."
    ),
    click.option(
        "--policy", metavar="LIST", help="Of abort, caller-runs, discard, discard-oldest."
    ),
)

service_options = together(
    click.option(
        "--vary",
        metavar="NAME",
        help="The pool that the pool options apply to.  [default: the first]",
    ),
    click.option(
        "--resource",
        multiple=True,
        metavar="NAME=LIST",
        help="A resource's sizes: db=10 or db=5..20.",
    ),
    click.option("--replicas", metavar="LIST", help="How many replicas: 6, or 4..12."),
)

request_options = together(
    click.option("--method", "-X", metavar="NAME", help="The HTTP method.  [default: GET]"),
    click.option(
        "--header",
        "-H",
        "headers",
        multiple=True,
        metavar="TEXT",
        help="'Name: value', or @FILE with one on each line. May repeat.",
    ),
    click.option("--body", metavar="TEXT", help="The body of each request, or @FILE."),
    click.option(
        "--rejected", metavar="LIST", help="The statuses that mean 'rejected'.  [default: 429,503]"
    ),
)

own_service_options = together(
    click.option(
        "--service",
        metavar="COMMAND",
        help="Start your own service for each run. {port}, {core}, {max}, {queue} and {policy} "
        "are filled in.",
    ),
    click.option("--url", metavar="URL", help="Each task's request: http://127.0.0.1:{port}/..."),
    click.option("--ready", metavar="PATH", help="Wait until this answers.  [default: the port]"),
    click.option(
        "--metrics", metavar="PATH", help="Scrape this, or none.  [default: /actuator/prometheus]"
    ),
    click.option("--warm-up", metavar="TIME", help="Send single requests first.  [default: 2s]"),
    request_options,
)

task_options = together(
    click.option(
        "--task",
        metavar="NAME",
        help="Call your own code as the task: a Python MODULE:FUNCTION, or a Java Runnable or "
        "Callable.",
    ),
    click.option("--classpath", metavar="PATH", help="The jars and folders of that Java class."),
)

fixes_option = click.option(
    "--fixes/--no-fixes", default=None, help="Whether to look for fixes of a miss.  [default: yes]"
)

load_option = click.option(
    "--load", metavar="LIST", help="Scale the arrivals: 1.5, or a list such as 1,2,4."
)

repeat_options = together(
    click.option("--repeats", type=int, metavar="N", help="Runs of each pool.  [default: 5]"),
    click.option("--seed", type=int, metavar="N", help="Decides the schedules.  [default: 1]"),
)

placement_options = together(
    click.option(
        "--jobs", type=int, metavar="N", help="The most runs at once.  [default: as many as fit]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Send the runs to this Dask scheduler."),
)

output_options = together(
    click.option(
        "--out",
        type=click.Path(),
        metavar="FOLDER",
        help=f"The result folder.  [default: a new one in {DEFAULT_OUT_UNDER}/]",
    ),
    click.option("--resume", is_flag=True, help="Play only the runs that --out lacks."),
    click.option(
        "--junit",
        type=click.Path(),
        metavar="FILE",
        help="Write a JUnit test case for each SLO clause.",
    ),
    json_option,
)

run_options = together(
    service_options, pool_settings, engine_limits, repeat_options, placement_options, output_options
)
