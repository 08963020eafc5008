import errno
import json
import os
import shutil

import pytest
from click.testing import CliRunner

from harness.cli.main import main
from harness.spec.profile_file import load_profile, parse_profile
from tests.importers.logs.traffic import SAMPLES

JMETER = SAMPLES / "jmeter.jtl"


def fit(*arguments):
    return CliRunner().invoke(main, ["fit", *map(str, arguments)])


def test_fit_saves_a_profile_and_a_plot_and_keeps_an_odd_name_as_text(tmp_path):
    log = shutil.copy(JMETER, tmp_path / "a $_$ #注文 😀 {x}.jtl")
    out = tmp_path / "new" / "shop.yaml"
    answer = json.loads(fit(log, "--out", out, "--json").stdout)
    assert (answer["tasks"], answer["profile"]) == (51, str(out))
    assert load_profile(out).description == f"Fitted from {log.name}"
    assert out.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_no_plot_saves_only_the_profile(tmp_path):
    fit(JMETER, "--out", tmp_path / "shop.yaml", "--no-plot")
    assert [path.name for path in tmp_path.iterdir()] == ["shop.yaml"]


def test_without_out_the_profile_is_printed_with_a_live_slo():
    text = fit(JMETER).stdout
    assert parse_profile(text).slo.loss == 0.001
    assert "# A starting point" in text


def test_replay_keeps_every_request_exactly(tmp_path):
    out = tmp_path / "shop.yaml"
    assert fit(JMETER, "--out", out, "--replay").exit_code == 0
    rows = [line.split(",")[:2] for line in JMETER.read_text("utf-8").splitlines()[1:]]
    logged = sorted(((int(at) - 1741600000463) / 1000, int(ms) / 1000) for at, ms in rows)
    trace = load_profile(out).source.trace
    assert sorted(zip(trace.arrival_s, trace.service_s, strict=True)) == logged


@pytest.mark.parametrize("name", ["shop.yaml", "shop.png", "shop.replay.csv"])
def test_no_file_is_replaced_without_force(tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    arguments = (JMETER, "--out", tmp_path / "shop.yaml", "--replay")
    result = fit(*arguments)
    assert (result.exit_code, "--force" in result.stderr) == (2, True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]
    assert fit(*arguments, "--force").exit_code == 0
    assert (tmp_path / name).read_bytes() != b"mine"


def test_even_force_does_not_replace_the_log(tmp_path):
    log = shutil.copy(JMETER, tmp_path / "results.jtl")
    assert fit(log, "--out", log, "--force").exit_code == 2
    assert log.read_bytes() == JMETER.read_bytes()


def test_totals_cannot_be_replayed(tmp_path):
    result = fit(SAMPLES / "locust_stats_history.csv", "--out", tmp_path / "a.yaml", "--replay")
    assert (result.exit_code, "no single requests" in result.stderr) == (2, True)


def test_a_full_disk_leaves_the_old_files_and_no_new_one(tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("harness.api.fit_plot.plot_png", fill_the_disk)
    out = tmp_path / "shop.yaml"
    out.write_text("mine", encoding="utf-8")
    done = fit(JMETER, "--out", out, "--replay", "--force")
    assert (done.exit_code, list(tmp_path.iterdir())) == (4, [out])
    assert out.read_text(encoding="utf-8") == "mine"


def test_an_unusable_out_is_bad_input(tmp_path):
    (tmp_path / "file").touch()
    done = fit(JMETER, "--out", tmp_path / "file" / "shop.yaml", "--no-plot")
    assert done.exit_code == 2
    assert "cannot write in" in done.stderr


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_force_replaces_only_plain_files(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    assert fit(JMETER, "--out", pipe, "--force").exit_code == 2
    assert pipe.is_fifo()
