import shutil
from pathlib import Path

import pytest

import harness
from tests.report.samples import AWKWARD, SERVICE, answered, mixed_profile
from tests.support import level, simulate


@pytest.fixture(scope="session")
def refuted() -> harness.Result:
    return simulate("steady", "10/50/200")


@pytest.fixture(scope="session")
def swept(tmp_path_factory: pytest.TempPathFactory) -> harness.Result:
    """Pools that form no grid. The work keeps 13 threads busy, so the first three fail."""
    pools = ["1/1/unbounded", "10/50/200", "2/2/0", "100/100/0", "25/50/200", "30/30/200"]
    return harness.sweep("steady", pools, engine="sim", out=tmp_path_factory.mktemp("swept"))


@pytest.fixture(scope="session")
def grid(tmp_path_factory: pytest.TempPathFactory) -> harness.Result:
    profile = level(100, 4, slo={"p95": "500ms", "loss": "2%"}, pool="4/12/50", long_run="1min")
    axes = {"core": "2..12:2", "max": "12,30", "queue": "0,50,unbounded"}
    axes |= {"policy": "abort,caller-runs", "out": tmp_path_factory.mktemp("grid")}
    return harness.sweep(profile, **axes, engine="sim", repeats=2)


@pytest.fixture(scope="session")
def searched() -> harness.Result:
    return answered(simulate("steady", "10/50/200", load="0.5,1,3"))


@pytest.fixture(scope="session")
def awkward(tmp_path_factory: pytest.TempPathFactory) -> harness.Result:
    """Every name in it is one that some format would take for markup."""
    folder: Path = tmp_path_factory.mktemp("awkward")
    profile = mixed_profile(folder / "=주문 $x$ [red] &.yaml", AWKWARD)
    return simulate(profile, "8/8/50", out=folder / "result")


@pytest.fixture(scope="session")
def ranged(tmp_path_factory: pytest.TempPathFactory) -> harness.Result:
    out, profile = (
        tmp_path_factory.mktemp("ranged"),
        level(50, 10, slo={"p90": "500ms"}, long_run="1min"),
    )
    return harness.capacity(profile, pool="12/12/100", engine="sim", confirm="none", out=out)


@pytest.fixture(scope="session")
def service(tmp_path_factory: pytest.TempPathFactory) -> harness.Result:
    return harness.check(SERVICE, engine="sim", out=tmp_path_factory.mktemp("service"))


@pytest.fixture(scope="session")
def services(tmp_path_factory: pytest.TempPathFactory) -> harness.Result:
    axes = {"resource": ["db=2,4,20"], "replicas": "1,2"}
    return harness.sweep(SERVICE, **axes, engine="sim", out=tmp_path_factory.mktemp("services"))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)))
        yield (chromium := playwright.chromium.launch(executable_path=path))
        chromium.close()


@pytest.fixture
def visit(browser):
    """Opens a result's page, offline. Any error in the page fails the test."""
    contexts, errors = [], []

    def open_page(result, view="", width=1400, **options):
        size = {"width": width, "height": 900}
        contexts.append(context := browser.new_context(offline=True, viewport=size, **options))
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.goto((result.folder / "report.html").as_uri() + view)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
