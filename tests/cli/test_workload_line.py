import json

import pytest
from click.testing import CliRunner

from harness.cli.main import main
from harness.spec.profile_file import load_profile
from harness.wording.workload import in_one_line
from tests.support import level, write_profile

STAGES = [{"rate": "1k rps", "for": "1m"}, {"burst": 300}, {"rate": "60/m", "for": "30s"}]


@pytest.mark.parametrize(
    ("profile", "external", "line"),
    [
        (
            level(60, 20, {"mean": "0.1s", "p95": "250ms"}),
            False,
            "tasks arrive randomly at 60/s for 20 s; each waits for a mean of 100 ms (p95 250 ms)",
        ),
        (level(60, 20), True, "tasks arrive randomly at 60/s for 20 s"),
        (
            {"arrivals": STAGES, "steps": [{"wait": "30ms"}, {"cpu": "5ms"}]},
            False,
            "tasks arrive at 1/s to 1,000/s and in bursts of 300, in 3 stages over 90 s; "
            "a task takes about 35 ms on average if nothing holds it up",
        ),
    ],
)
def test_the_line_gives_the_figures_as_they_were_read(profile, external, line):
    assert in_one_line(load_profile(profile), external=external) == f"Workload profile: {line}."


def test_it_comes_first_and_stays_out_of_the_json(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_profile(tmp_path / "shop.yaml", level(50, 2, "5ms", long_run="0s"))
    words = "check shop.yaml --pool fixed/9 --engine sim --load 1.5 --json"
    done = CliRunner().invoke(main, words)
    assert done.stderr.splitlines()[0] == (
        "Workload shop: tasks arrive randomly at 50/s for 2 s; each waits for 5 ms; "
        "the arrivals are scaled by 1.5."
    )
    assert json.loads(done.stdout)["verdict"]
    [manifest] = tmp_path.glob("reports/*/manifest.json")
    command = json.loads(manifest.read_text("utf-8"))["command"]
    assert sorted(command.split()) == sorted(
        f"poolproof {words} --seed 1".replace(" --json", "").split()
    )
