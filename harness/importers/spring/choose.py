"""One pool of a configuration, ready to run."""

from dataclasses import replace
from typing import TYPE_CHECKING

from harness.errors import InputError
from harness.importers.spring.binding import Binding, Notify, settle
from harness.importers.spring.keys import canonical, printable
from harness.importers.spring.model import UNBOUNDED, Pool
from harness.importers.spring.survey import Survey, survey_of

if TYPE_CHECKING:
    from harness.spec.pool import PoolSpec


def choose_pool(
    argument: str,
    profile: str | None,
    *,
    keep_alive_s: float | None = None,
    notify: Notify = lambda line: None,
) -> "PoolSpec":
    """The pool of `--spring FILE[:PREFIX]`. As `read_pool`, with advice for the command line."""
    binding = Binding.parse(argument, profiles=profile)
    return _ready(survey_of(binding.load()), binding, keep_alive_s, notify, as_option=True)


def read_pool(
    binding: Binding, *, keep_alive_s: float | None = None, notify: Notify = lambda line: None
) -> "PoolSpec":
    """The pool that is bound. What the files leave open is asked for, never guessed.

    `keep_alive_s` takes the place of the files' value. `notify` is given each warning and note.
    """
    survey = survey_of(binding.load_without_circles())
    return _ready(survey, binding, keep_alive_s, notify, as_option=False)


def _ready(
    survey: Survey, binding: Binding, keep_alive_s: float | None, notify: Notify, as_option: bool
) -> "PoolSpec":
    pool = select(survey, binding, as_option)
    findings = [*survey.findings, *pool.findings]
    advice = "Or give the pool yourself: " + (
        "--pool CORE/MAX/QUEUE --keep-alive DURATION." if as_option else "CORE/MAX/QUEUE."
    )
    unknown = pool.keep_alive_s.problem
    if unknown and unknown.level == "unknown":
        others = [finding for finding in findings if finding != unknown]
        if keep_alive_s is not None or _is_fixed(pool):
            findings = others
        elif not any(finding.blocks for finding in others):
            way = "--keep-alive 60s" if as_option else "`keep_alive: 60s` to the profile"
            advice = f"Only the keep-alive is missing: add {way}, if the code keeps that default."
    subject = f"{binding.file}: {pool.title}"
    settle(findings, f"{subject}, {pool.sizes},", advice, notify)
    try:
        return spec_of(pool, keep_alive_s)
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def select(survey: Survey, binding: Binding, as_option: bool = False) -> Pool:
    file, prefix, listed = binding.file, binding.prefix, survey.listed
    if prefix:
        found = _named(prefix, listed, survey.implicit)
        problem = f"{'several pools fit' if found else 'no pool fits'} {printable(prefix)}"
    else:
        found = survey.pools or (survey.implicit[:1] if survey.virtual_threads else [])
        problem = "it sets up several pools" if found else "it sets up no executor"
    if len(found) == 1:
        return found[0]
    choices = [f"  {pool.title}  {pool.sizes} ({pool.place})" for pool in listed]
    choices += [f"  {pool.title}  {pool.sizes} (Boot's default)" for pool in survey.implicit]
    example = f"{file}:{(found or listed or survey.implicit)[0].prefix or '.'}"
    lines = [f"{file}: {problem}. Choose one, as in {'--spring ' * as_option}{example}", *choices]
    if survey.other_profiles:
        lines.append(f"Other profiles, for --spring-profile: {', '.join(survey.other_profiles)}")
    raise InputError("\n".join(lines))


def _named(prefix: str, listed: list[Pool], implicit: list[Pool]) -> list[Pool]:
    """By its prefix in any spelling, else by its name, else by either end of its prefix."""
    wanted = canonical(prefix)

    def shares_an_end(pool: Pool) -> bool:
        key = canonical(pool.prefix)
        return wanted in (key[: len(wanted)], key[-len(wanted) :])

    return (
        [pool for pool in listed + implicit if canonical(pool.prefix) == wanted]
        or [pool for pool in listed if pool.name == prefix]
        or list(filter(shares_an_end, listed))
        or list(filter(shares_an_end, implicit))
    )


def _is_fixed(pool: Pool) -> bool:
    """Whether no thread can ever retire, so that keep-alive does not matter."""
    never_grows = pool.queue.value == UNBOUNDED and pool.growth == "queue-first"
    return not pool.core_timeout.value and (never_grows or pool.core.value == pool.max.value)


def spec_of(pool: Pool, keep_alive_s: float | None = None) -> "PoolSpec":
    from harness.spec.pool import parse_pool  # Not at the top: `pools` must start quickly.

    if pool.virtual or pool.scheduled:
        return parse_pool(pool.played)
    spec = parse_pool(f"{pool.played}:{pool.policy.value}")
    keep_alive_s = pool.keep_alive_s.value if keep_alive_s is None else keep_alive_s
    return replace(
        spec,
        keep_alive_s=spec.keep_alive_s if keep_alive_s is None else float(keep_alive_s),
        core_timeout=bool(pool.core_timeout.value),
        prestart=bool(pool.prestart.value),
        growth=pool.growth,
    )
