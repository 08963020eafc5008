import json
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from harness.cli.main import main
from tests.support import COMMAND, level, run_command, write_profile

NAMES = main.list_commands(click.Context(main))


def invoke(*words):
    return CliRunner().invoke(main, list(map(str, words)), prog_name="poolproof")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("engine", ["python", "sim", pytest.param("jvm", marks=pytest.mark.jvm)])
@pytest.mark.parametrize(
    ("pool", "counts"),
    [
        ("2/4/8", (12, 1, 4, 8)),
        ("fixed/2", (13, 0, 2, 11)),
        ("2/4/8:caller-runs", (12, 1, 4, 8)),
        ("tomcat", (13, 0, 13, 0)),
    ],
)
def test_probe_counts_13_tasks(engine, pool, counts):
    found = json.loads(invoke("probe", pool, "--tasks", 13, "--engine", engine, "--json").stdout)
    assert tuple(found[key] for key in ("accepted", "rejected", "threads", "queued")) == counts


@pytest.mark.parametrize(
    ("words", "code", "verdict"),
    [
        (["--pool", "50/50/200"], 0, "backed"),
        ([], 1, "refuted"),
        (["--pool", "fixed/50", "--repeats", 1], 3, "inconclusive"),
    ],
)
def test_check_exits_with_its_verdict(tmp_path, words, code, verdict):
    done = invoke("check", "steady", "--engine", "sim", "--json", *words)
    assert (done.exit_code, json.loads(done.stdout)["verdict"]) == (code, verdict)
    [folder] = (tmp_path / "reports").iterdir()
    assert {"runs.csv", "summary.csv", "manifest.json", "report.html"} <= {
        path.name for path in folder.iterdir()
    }


def test_a_real_sweep_prints_json_alone_and_exits_0_whatever_its_verdicts(tmp_path):
    write_profile(tmp_path / "p.yaml", level(200, 0.5, "100ms", pattern="even"))
    done = run_command(
        "sweep",
        "p.yaml",
        "--core",
        "1,500",
        "--max",
        "1,500",
        "--queue",
        "0",
        "--repeats",
        2,
        "--json",
        cwd=tmp_path,
    )
    rows = json.loads(done.stdout)["summary"]
    assert done.returncode == 0
    assert [(row["pool"], row["offered"], row["aborted"] > 50) for row in rows] == [
        ("1/1/0", 100, True),
        ("1/500/0", 100, False),
        ("500/500/0", 100, False),
    ]
    assert "Skipped 1 of 4 grid cells" in done.stderr


def test_a_spring_config_stands_for_a_pool_and_its_secrets_stay_out(tmp_path):
    config = "db.password=hunter2\nspring.task.execution.pool.core-size=30\n"
    (tmp_path / "application.properties").write_text(config, encoding="utf-8")
    done = invoke(
        "check",
        "steady",
        "--engine",
        "sim",
        "--spring",
        "application.properties",
        "--json",
        "--out",
        "r",
    )
    [row] = json.loads(done.stdout)["summary"]
    assert (row["core"], row["max"], row["queue"]) == (30, "unbounded", "unbounded")
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "r").iterdir())


@pytest.mark.parametrize(
    ("words", "fix"),
    [
        ("check stedy", "Did you mean 'steady'?"),
        ("check steady --pool 8/4/1", "Raise max"),
        ("check steady --pool virtual", "--engine jvm"),
        ("check steady --keep-alive 60", "--keep-alive: '60' has no unit"),
        ("check steady --repeats 0", "--repeats is '0'"),
        ("check steady --load 0", "--load"),
        ("check steady --load 100000", "its limit is 20,000,000"),
        ("check steady --resume", "--out"),
        ("check steady --jvm-option=-Xmx1g", "--engine jvm"),
        ("check .", "no .yaml or .yml file"),
        ("sweep steady --core 50..10", "LOW..HIGH"),
        ("sweep steady --core 60", "no valid pool"),
        ("probe 2/4/8 --tasks 0", "--tasks"),
    ],
)
def test_bad_input_exits_2_with_a_fix_and_leaves_nothing(tmp_path, words, fix):
    done = invoke(*words.split())
    assert (done.exit_code, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert fix in done.stderr


def test_profiles_lists_the_builtins_and_prints_one():
    listed = {row["name"] for row in json.loads(invoke("profiles", "--json").stdout)["profiles"]}
    assert {"steady", "burst", "ramp", "overload", "heavy-tail"} <= listed
    assert "{burst: 300}" in invoke("profiles", "burst").stdout


@pytest.mark.parametrize("words", [[], *([name] for name in NAMES)])
def test_each_help_ends_with_an_example(words):
    assert (
        "poolproof "
        in invoke(*words, "--help").stdout.rstrip().rpartition("\n\n")[2].partition("Example")[2]
    )


def test_help_and_the_pool_import_nothing_heavy():
    script = (
        "import sys, harness.pool; from harness.cli.main import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "heavy = {'numpy', 'pydantic', 'rich', 'yaml', 'locust'} & set(sys.modules)\n"
        "sys.exit(' '.join(heavy) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_shell_completes_commands_profiles_and_files():
    def complete(line):
        env = {
            "_POOLPROOF_COMPLETE": "bash_complete",
            "COMP_WORDS": line,
            "COMP_CWORD": str(line.count(" ")),
        }
        return CliRunner().invoke(main, env=env, prog_name="poolproof").stdout.split()

    assert complete("poolproof sw") == ["plain,sweep"]
    assert complete("poolproof check hea") == ["plain,heavy-tail"]
    for words in ("pools", "fit", "fit log --out", "check steady --spring"):
        assert complete(f"poolproof {words} app") == ["file,app"]


def test_the_list_of_profiles_fits_a_narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    assert max(map(len, invoke("profiles").stdout.splitlines())) <= 40


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("word", ["--help", "--version", "profiles"])
def test_output_to_a_full_disk_is_one_line_of_error(word):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*COMMAND, word], stdout=full, stderr=subprocess.PIPE)
    [line] = done.stderr.splitlines()
    assert done.returncode == 4
    assert line.startswith(b"error: standard output could not be written")


@pytest.mark.parametrize("closed", ["stdout", "stderr"])
def test_a_closed_pipe_changes_neither_the_exit_code_nor_the_result(tmp_path, closed):
    words = [
        "check",
        "steady",
        "--engine",
        "sim",
        "--pool",
        "50/50/200",
        "--load",
        "0.2",
        "--out",
        "r",
    ]
    with subprocess.Popen(
        [*COMMAND, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        getattr(process, closed).close()
        other = getattr(process, "stderr" if closed == "stdout" else "stdout").read()
    assert process.returncode == 0
    assert b"Traceback" not in other
    assert (tmp_path / "r" / "summary.csv").exists()
