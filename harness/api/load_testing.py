"""`load`: holds a running service to a profile."""

import re
from dataclasses import replace
from typing import TypedDict, Unpack, cast

from harness.api.choosing import Loads, make_cells
from harness.api.options import (
    Headers,
    PathLike,
    RunOptions,
    Statuses,
    read_settings,
    refuse_unknown,
)
from harness.api.profiles import open_profile
from harness.api.requests import read_rejected, read_request
from harness.api.result import Result
from harness.api.session import open_session
from harness.engines.base import Watch
from harness.engines.http.external import ExternalEngine
from harness.engines.http.fetch import refuse_unreachable
from harness.engines.http.fleet import Fleet, Layout, Target
from harness.engines.http.sockets import LOOPBACK, check_port
from harness.engines.http.target import parse_url, public_url
from harness.engines.service.running import ScrapedEngine, seen_setup
from harness.engines.service.scraper import DEFAULT_PATH, Endpoint, NoMetrics
from harness.errors import InputError
from harness.results.ranking import choose_featured
from harness.runner.experiment import Experiment
from harness.runner.progress import Progress
from harness.runner.refusals import refuse_unplayable
from harness.spec.profile import Profile
from harness.spec.profile_file import ProfileLike
from harness.spec.service import Replicas, Resource
from harness.spec.setup import Setup

MAX_WORKERS = 256
MASTER_PORT = 5557


class LoadOptions(TypedDict, total=False):
    repeats: int | None
    seed: int | None
    out: PathLike | None
    out_under: PathLike | None
    resume: bool
    junit: PathLike | None
    progress: Progress | None


def load(
    url: str,
    profile: ProfileLike,
    *,
    method: str | None = None,
    headers: Headers = (),
    body: str | bytes | None = None,
    rejected: Statuses | None = None,
    metrics: str | None = None,
    load: Loads = None,
    workers: int | None = None,
    remote_workers: int | None = None,
    master_bind: str | None = None,
    web_port: int | None = None,
    **options: Unpack[LoadOptions],
) -> Result:
    """Sends the profile's arrivals to `url`, and judges the responses by the profile's SLO.

    A header is "Name: value". As on the command line, a header or a text body of "@FILE" is read
    from that file. Repeats are played one at a time, and none is ever added or played again.
    """
    refuse_unknown(options, LoadOptions.__annotations__)
    settings = replace(read_settings(cast(RunOptions, options)), jobs=1)
    loaded = _from_outside(open_profile(profile, needs_steps=False))
    origin, path = parse_url(url)
    request = replace(read_request(method, headers, body), path=path)
    origin.encode(request)  # Refuses a bad method or header now.
    target = Target(origin, request, read_rejected(rejected))
    name = public_url(target.origin, target.request.path)
    layout = _layout(workers, remote_workers, master_bind, web_port)
    fleet = Fleet(layout, target.origin.url, settings.progress.note)
    engine, setup = _engine(target, fleet, metrics, name)
    seen = {name: Resource.model_construct(size=size) for name, size in setup.resources}
    loaded = loaded.model_copy(update={"resources": seen})
    cells = make_cells(loaded, [setup], load)
    refuse_unplayable(Experiment(loaded, engine, settings.seed), cells)
    asked = {
        "method": method,
        "rejected": None if rejected is None else target.rejected or "",
        "metrics": metrics if metrics in (None, DEFAULT_PATH) else "...",
        "load": load,
        "workers": workers,
        "remote_workers": remote_workers,
    }
    notes = []
    if target.request.headers or body or target.origin.basic_auth or "..." in name:
        notes = ["Headers, the body and whatever in the URL could be a secret are not stored."]
    if not layout.remote_workers:  # They may reach a host that this machine cannot.
        refuse_unreachable(target.origin)
    with fleet:
        fleet.launch()
        with open_session(
            "load", loaded, settings, [engine], asked=asked, plan=cells, notes=notes, target=name
        ) as session:
            fleet.open(Watch())
            judged = session.trial(engine).assess(cells, settings.repeats)
            return session.conclude(judged, choose_featured(judged, setup), subject=setup)


def _from_outside(profile: Profile) -> Profile:
    """A client sends all the arrivals, to one URL, and sees nothing of what the tasks do."""
    own = [
        kind.model_copy(update={"steps": [], "pool": None}) for kind in profile.mix if kind.arrivals
    ]
    if own and (shared := [kind for kind in profile.mix if not kind.arrivals]):
        own.append(shared[0].model_copy(update={"steps": [], "pool": None, "share": 1.0}))
    # Every request is the same, so figures for each share of a mix would mean nothing.
    inside: dict[str, object] = {
        "steps": [],
        "pools": {},
        "pool": None,
        "resources": {},
        "replicas": Replicas(count=1),
    }
    return profile.model_copy(update=inside | {"mix": own})


def _engine(
    target: Target, fleet: Fleet, metrics: str | None, name: str
) -> tuple[ExternalEngine, Setup]:
    if metrics is None:
        return ExternalEngine(target=target, fleet=fleet), Setup((), target=name)
    endpoint = Endpoint.at(metrics, target.origin, target.request.headers)
    refuse_unreachable(endpoint.origin)
    try:
        setup, found = seen_setup(endpoint.read(), name)
    except NoMetrics as error:
        raise InputError(f"--metrics gets {error}. Correct its path, or leave it out.") from None
    return ScrapedEngine(target=target, fleet=fleet, endpoint=endpoint, found=found), setup


def _layout(local: int | None, remote: int | None, bind: str | None, web: int | None) -> Layout:
    for option, count in (("--workers", local), ("--remote-workers", remote)):
        if count is not None and not 0 <= count <= MAX_WORKERS:
            raise InputError(f"{option} is {count}. Use a whole number up to {MAX_WORKERS}.")
    if bind and not remote:
        raise InputError("--master-bind has no effect on its own. Add --remote-workers N.")
    address = re.fullmatch(r"([\w.-]+)(?::([0-9]{1,5}))?", bind or LOOPBACK)
    if address is None:
        raise InputError("--master-bind is not an IPv4 address or a name. Write HOST or HOST:PORT.")
    port = check_port("--master-bind's port", int(address[2] or (MASTER_PORT if remote else 0)))
    web_port = None if web is None else check_port("--web-port", web)
    return Layout(local or 0, remote or 0, (address[1], port), web_port)
