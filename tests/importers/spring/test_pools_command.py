import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import harness
from harness.cli.main import main

FILES = Path(__file__).parent / "files"
ROWS = list(csv.reader((FILES / "expected.csv").read_text(encoding="utf-8").splitlines()))[1:]
COLUMNS = ("prefix", "core", "max", "queue", "keep_alive_s")
SAVED_AS = {
    "is": lambda content: content,
    "windows": lambda content: b"\xef\xbb\xbf" + b"\r\n".join(content.splitlines()),
}


def run(*arguments):
    return CliRunner().invoke(main, ["pools", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize(("file", "profile"), sorted({(row[0], row[1]) for row in ROWS}))
def test_example_gives_its_expected_rows_and_no_others(file, profile, form, write):
    path = write(SAVED_AS[form]((FILES / file).read_bytes()), file)
    result = run(path, "--json", *(["--spring-profile", profile] if profile else []))
    rows = [
        ["" if pool[column] is None else str(pool[column]) for column in COLUMNS]
        for pool in json.loads(result.stdout)["pools"]
    ]
    assert sorted(rows) == sorted(row[2:] for row in ROWS if row[:2] == [file, profile])


def test_table_says_where_each_value_comes_from():
    result = run(FILES / "application-partial.properties")
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["core", "8", "default"] in rows
    assert ["max", "64", "application-partial.properties:3"] in rows
    assert "max (64) has no effect" in result.stdout
    assert result.exit_code == 0


def test_scheduler_is_shown_apart_from_the_pools():
    path = FILES / "application-plain.yml"
    assert "spring.task.scheduling.pool  3/3/unbounded" in run(path).stdout
    assert json.loads(run(path, "--json").stdout)["scheduler"]["core"] == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yml", "password: hunter2\nspring.task.execution.pool.core-size: ${password}"),
        ("a.yml", "password: hunter2\nspring.task.execution.pool.core-size: ${${password}}"),
        ("a.yml", "password: hunter2\ndynamictp.executors:\n- thread-pool-name: ${password}"),
        ("a.yml", "a: {core-size: 1, max-size: 2, rejection-policy: hunter2}"),
        ("a.yml", "password: hunter2: x"),
        ("a.yml", "password: *hunter2"),
        ("a.yml", "spring.config.import: configserver:http://me:hunter2@example.test"),
        ("a.properties", "password=\\uhunter2"),
        ("a.properties", "password hunter2\nserver.tomcat.threads.max=${password}"),
    ],
)
def test_secrets_reach_no_output(name, text, write):
    for options in ([], ["--json"]):
        output = run(write(text, name), *options).output
        assert name in output
        assert "hunt" not in output


def test_keys_cannot_drive_the_terminal(write):
    result = run(write("a\\u001b[2J\\ud800.core-pool-size=2", "a.properties"))
    assert "a?[2J?" in result.stdout


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yml", "a:\n\tb: 1", "a.yml:2: is not valid YAML. Indent with spaces"),
        ("a.yml", "a:\n\xa0\xa0b: 1", "a.yml:2: has a no-break space"),
        ("a.yml", "a=1\nb=2", "needs the extension .properties"),
        ("a.yml", b"a: 1\n# caf\xe9", "a.yml:2: is not UTF-8"),
        ("a.properties", "a=1".encode("utf-16"), "Save the file as UTF-8"),
        ("a.properties", "a=1\nb=C:\\users", "a.properties:2: \\u"),
        ("a.yml", "spring.profiles: a & b | c", "a.yml:1: spring.profiles is not a profile"),
    ],
)
def test_bad_file_is_named_with_its_place_and_fix(name, content, message, write):
    result = run(write(content, name))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_api_gives_what_the_command_prints():
    path = FILES / "application-documents.yml"
    listing = harness.pools(path, spring_profile="prod")
    assert [pool.played for pool in listing.pools] == ["20/60/80", "10/300/7992"]
    assert listing.to_json() == json.loads(run(path, "--json", "--spring-profile", "prod").stdout)


def test_no_heavy_library_is_imported():
    code = (
        "import sys; from harness.cli.main import main;"
        "main(['pools', sys.argv[1]], standalone_mode=False);"
        "sys.exit(', '.join({'numpy', 'pandas', 'pydantic'} & set(sys.modules)) or 0)"
    )
    command = [sys.executable, "-c", code, FILES / "application-plain.yml"]
    result = subprocess.run(command, capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (0, b"")
