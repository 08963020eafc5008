"""The tutorial, followed step by step on the real shop."""

import json
import shlex
import shutil
import urllib.request

import pytest
import yaml

from tests.manual import blocks, lines_in
from tests.shop import SHOP, running_shop
from tests.support import ROOT, run_command

PAGE = ROOT / "docs" / "tutorial.md"


def update(path, values):
    def merged(old, new):
        both = isinstance(old, dict) and isinstance(new, dict)
        return old | {key: merged(old.get(key), new[key]) for key in new} if both else new

    path.write_text(
        yaml.safe_dump(merged(yaml.safe_load(path.read_bytes()), values), sort_keys=False)
    )


@pytest.mark.maven
def test_it_leads_from_metrics_to_a_backed_change(shop_jar, tmp_path):
    for folder in ("decisions", "src/main/resources"):
        shutil.copytree(SHOP / folder, tmp_path / folder)
    (tmp_path / "target").mkdir()
    shutil.copy(shop_jar, tmp_path / "target")
    update(tmp_path / "decisions" / "weekday.yaml", {"arrivals": [{"rate": "20/s", "for": "30s"}]})
    lines = lines_in(PAGE)

    def step(*more, origin=""):
        program, *words = shlex.split(next(lines).replace("http://127.0.0.1:8080", origin))
        if program == "curl":
            return urllib.request.urlretrieve(words[2], tmp_path / words[1])
        done = run_command(*words, *more, cwd=tmp_path)
        assert done.returncode in (0, 1, 3), done.stderr
        return done

    with running_shop(shop_jar) as origin:
        for _ in range(3):
            step(origin=origin)
    assert step().returncode == 0
    update(tmp_path / "decisions" / "checkout.yaml", yaml.safe_load(blocks(PAGE, "yaml")[0]))
    before = step()
    assert before.returncode == 1 and "in the queue of `quotes`" in before.stdout

    snippet = json.loads(step("--json").stdout)["snippets"]["Spring Boot (application.yml)"]
    update(tmp_path / "src/main/resources/application.yml", yaml.safe_load(snippet))
    assert [step().returncode, step().returncode] == [0, 0]
    assert "backed" in (tmp_path / "results" / "comparison.md").read_text(encoding="utf-8")

    # A busy machine may spoil the real figures. A run fails, though, if the settings did not take.
    step("--repeats", 1)
    assert "p99" in step().stdout
    assert next(lines, None) is None
