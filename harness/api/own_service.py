"""`--service`: makes the engine that starts the user's own service for each run."""

from harness.api.choosing import Choices
from harness.api.options import RunOptions, flag, read_option
from harness.api.requests import read_rejected, read_request
from harness.engines.service.command import Command
from harness.engines.service.definition import POOL_FIELDS, Configuration, Service
from harness.engines.service.engine import ServiceEngine
from harness.engines.service.warmup import WARM_UP_S
from harness.errors import InputError
from harness.spec.units import parse_duration

_NOT_WITH_SERVICE = ("engine", "jvm_options", "max_threads", "max_memory", "scheduler", "task")


def service_engine(options: RunOptions, choices: Choices) -> ServiceEngine:
    command, url, warm_up = options.get("service"), options.get("url"), options.get("warm_up")
    for key in filter(options.get, _NOT_WITH_SERVICE):
        raise InputError(f"{flag(key)} has no effect on your own service. Leave it out.")
    if not command or not url:
        raise InputError(
            "a service needs both its command and a request, as in --service 'java -jar shop.jar' "
            "--url 'http://127.0.0.1:{port}/checkout'."
        )
    service = Service(
        Command.parse(command),
        url,
        read_request(options.get("method"), options.get("headers"), options.get("body")),
        read_rejected(options.get("rejected")),
        options.get("ready"),
        options.get("metrics"),
        WARM_UP_S if warm_up is None else read_option("warm_up", parse_duration, warm_up),
        _spring_settings(choices),
    )
    profile = choices.profile
    known = {"port", "cpus", *POOL_FIELDS, *profile.resources}
    known |= {f"{name}.{setting}" for name in profile.pool_names for setting in POOL_FIELDS}
    for unknown in sorted(service.placeholders - known):
        raise InputError(
            f"--service or --url has {{{unknown}}}, which stands for nothing. Use one of "
            f"{', '.join(f'{{{each}}}' for each in sorted(known) if not each.startswith('pool.'))}."
        )
    return ServiceEngine(service=service)


def _spring_settings(choices: Choices) -> Configuration | None:
    profile = choices.profile
    entries = {**profile.pool_entries, **profile.resources}
    if not choices.springs and not any(each.read_from for each in entries.values()):
        return None
    from harness.api.spring_settings import SpringSettings  # It is slow to import.

    timeouts_s = [(name, each.timeout) for name, each in profile.resources.items()]
    return SpringSettings(tuple(choices.bindings().items()), tuple(timeouts_s))
