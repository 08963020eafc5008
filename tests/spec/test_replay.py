import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import InputError
from harness.spec import replay
from harness.spec.replay import read_replay
from harness.tables import blocks

CLEAN = "arrival_s,service_s\n0,0.25\n1.5,2\n"


def read(folder, content):
    path = folder / "tasks [1].csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [column.tolist() for column in read_replay(path)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n  \n,\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        "Monday's tasks, as exported\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Service (s),ARRIVAL S\n2,1.5\n2.5E-01,0\n",
        '"arrival_s", "service_s"\n"0", "0,25"\n"1,5", "2"\n',
        'note,arrival_s,service_s\n"a,\nb",0,0.25\n"say ""c""",1.5,2\n',
        'note,arrival_s,service_s\n5" disk,0,0.25\n3" disk,1.5,2\n',
        "arrival_s,service_s\n0,0.25\narrival_s,service_s\n1.5,2\n",
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_files_as_people_save_them_give_the_clean_result(tmp_path, content):
    assert read(tmp_path, content) == [[0, 1.5], [0.25, 2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("arrival_s,service_s\n\n", "no rows"),
        ("arrival_ms,service_ms\n1,2\n", "Line 1 has 'arrival_ms', 'service_ms'"),
        ("arrival_s,service_s,Service_S\n1,2,3\n", "2 columns are called"),
        (CLEAN + "\n2,-1\n", "line 5: service_s is '-1'"),
        (CLEAN + "nan,1\n", "line 4: arrival_s is 'nan'"),
        (CLEAN + "2,inf\n", "line 4: service_s is 'inf'"),
        (CLEAN + "2\n", "line 4: service_s is empty"),
        (CLEAN + "2,80ms\n", "no unit"),
        (CLEAN + "2,5,0,25\n", "line 4: .*decimal commas"),
        ("arrival_s;service_s\n1;900\n2;1.200\n", "line 3: .*thousands separator"),
        ('arrival_s,service_s\n1,900\n2,"1,200"\n', "line 3: .*thousands separator"),
        ('arrival_s,service_s,note\n1,1,"a\nb"\n,,Total\n', "line 4: arrival_s is empty"),
        ('note,arrival_s,service_s\n"a,1,1\nb,2,2\n', "line 2: a quote is never closed"),
        ('arrival_s,service_s,note\n1,1,"a\n2,2,b\n', "line 2: a quote is never closed"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged gzip"),
    ],
)
def test_bad_files_are_refused_with_the_place_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*gone\.csv"):
        read_replay(tmp_path / "gone.csv")


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="more than 1 rows"):
        read(tmp_path, CLEAN)


@pytest.mark.parametrize("block_bytes", [1, 7, 50])
def test_rows_and_line_numbers_survive_the_cuts_between_blocks(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes)
    content = "note,arrival_s,service_s\n" + "".join(f'"a\nb",{i},1\n\n' for i in range(9))
    assert read(tmp_path, content) == [list(range(9)), [1] * 9]
    with pytest.raises(InputError, match="line 29: arrival_s is 'x'"):
        read(tmp_path, content + "c,x,1\n")


@given(st.lists(st.tuples(st.floats(0, 1e6), st.floats(0, 1e3)), min_size=1))
def test_every_row_comes_back_in_order_of_arrival(tmp_path_factory, tasks):
    content = "arrival_s,service_s\n" + "".join(f"{a!r},{s!r}\n" for a, s in tasks)
    columns = read(tmp_path_factory.getbasetemp(), content)
    assert list(zip(*columns, strict=True)) == sorted(tasks, key=lambda task: task[0])


@given(st.text('01.,;"\n\r -e\0é'))
def test_any_text_gives_tasks_or_an_input_error(tmp_path_factory, body):
    try:
        arrival_s, service_s = read(tmp_path_factory.getbasetemp(), CLEAN + body)
    except InputError as error:
        assert "tasks [1].csv" in str(error)
    else:
        assert len(arrival_s) == len(service_s) >= 2
