"""Whatever has happened to a file, `fit` gives a valid profile or names the file."""

import threading
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import InputError
from harness.spec.profile_file import parse_profile
from harness.tables.blocks import read_ahead
from tests.importers.logs.traffic import SAMPLES, fit_text

FILES = sorted([*Path(__file__).with_name("files").iterdir(), *SAMPLES.iterdir()])
PIECES = [
    "",
    ",",
    ";",
    '"',
    "\t",
    "\n",
    "\r",
    "-",
    "0",
    "9" * 20,
    "1e308",
    "nan",
    "é",
    "{",
    "\0",
    " ",
]


@settings(max_examples=200)
@given(
    path=st.sampled_from(FILES),
    edits=st.lists(
        st.tuples(st.integers(0, 1500), st.integers(0, 200), st.sampled_from(PIECES)), max_size=4
    ),
    skip_bad_rows=st.booleans(),
    task_time=st.sampled_from([None, "80ms"]),
)
def test_a_damaged_file_gives_a_valid_profile_or_an_input_error(
    tmp_path_factory, path, edits, skip_bad_rows, task_time
):
    data = b"".join(path.read_bytes().splitlines(keepends=True)[:12])
    for at, length, piece in edits:
        at %= len(data) + 1
        data = data[:at] + piece.encode() + data[at + length // 20 :]
    try:
        fit = fit_text(
            tmp_path_factory.getbasetemp(), data, skip_bad_rows=skip_bad_rows, task_time=task_time
        )
    except InputError as error:
        assert "log.txt" in str(error)
    else:
        assert parse_profile(fit.text).arrivals


def test_a_reader_that_an_error_left_behind_closes_without_waiting():
    closed, made = threading.Event(), []

    def slow_items():
        yield 1
        made.append(closed.wait(10))
        yield 2

    reader = read_ahead(slow_items())
    next(reader)
    reader.close()
    assert made == []
    closed.set()
