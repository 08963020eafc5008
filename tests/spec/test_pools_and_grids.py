import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.api.options import read_model
from harness.errors import InputError
from harness.spec.grid import Grid, axis_text, parse_loads
from harness.spec.pool import PoolSpec, parse_pool
from harness.wording.settings import idle_settings


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("10/50/200", (10, 50, 200, "abort")),
        (" 2 / 4 / 8 : CallerRunsPolicy", (2, 4, 8, "caller-runs")),
        ("0/Unbounded/0:DISCARD", (0, None, 0, "discard")),
        ("8/2147483647/2147483647", (8, None, None, "abort")),
        ("8/Integer.MAX_VALUE/1,000", (8, None, 1000, "abort")),
        ("fixed/8", (8, 8, None, "abort")),
        ("single", (1, 1, None, "abort")),
        ("cached", (0, None, 0, "abort")),
        ("spring-boot", (8, None, None, "abort")),
        ("tomcat", (10, 200, None, "abort")),
    ],
)
def test_notation_and_presets(text, sizes):
    pool = parse_pool(text)
    assert (pool.core, pool.max, pool.queue, pool.policy) == sizes


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("8/4/10", "Raise max to 8"),
        ("0/0/10", "Raise it to 1"),
        ("fixed/0", "Raise it to 1"),
        ("1/1/0:discard-oldest", "use discard"),
        ("1/1/-1", "whole number"),
        ("1/1/1:drop", "caller-runs"),
        ("10/50/1.000", "ambiguous"),
        ("10/50", "CORE/MAX/QUEUE"),
        ("fixed/8:discard", "takes no policy"),
    ],
)
def test_bad_pools_come_with_a_fix(text, fix):
    with pytest.raises(InputError, match=fix):
        parse_pool(text)


@given(
    st.text()
    | st.from_regex(r"(fixed|[0-9]{1,3})(/([0-9]{1,12}|unbounded)){0,2}(:discard)?", fullmatch=True)
)
def test_a_pool_is_refused_or_its_label_reads_back_as_itself(text):
    with contextlib.suppress(InputError):
        pool = parse_pool(text)
        assert parse_pool(pool.label) == pool


def test_an_option_that_an_executor_lacks_is_refused():
    with pytest.raises(InputError, match="no such setting as prestarted"):
        parse_pool("virtual").with_options(prestart=True)


def test_ranges_and_lists_combine():
    grid = read_model(Grid, {"core": "10..20:5,15,1", "max": range(20, 22), "queue": "0,unbounded"})
    assert (grid.core, grid.max, grid.queue) == ((10, 15, 20, 1), (20, 21), (0, None))


@pytest.mark.parametrize("queue", ["1,000", "0,10,000", ["1", "000"], "1,050", "1..1,000"])
def test_thousands_are_not_taken_for_a_list(queue):
    with pytest.raises(InputError, match=r"--queue: the comma .* is ambiguous"):
        read_model(Grid, {"queue": queue})


def test_an_axis_takes_what_a_count_takes():
    grid = read_model(Grid, {"queue": "0,200,1k..2k:1k,Integer.MAX_VALUE"})
    assert grid.queue == (0, 200, 1000, 2000, None)


@pytest.mark.parametrize("text", ["1,5", "0,8", "1,25", "1,05"])
def test_a_decimal_comma_is_not_taken_for_two_loads(text):
    with pytest.raises(InputError, match=f"Write {text.replace(',', '.')} for one load"):
        parse_loads(text)


@pytest.mark.parametrize("loads", [(1, 5), (1, 2), (1.0, 5), (0.5, 1, 5)])
def test_a_list_of_loads_reads_back_from_its_command(loads):
    assert parse_loads(axis_text(loads)) == parse_loads(loads) == loads


def test_a_grid_skips_impossible_cells_and_says_so():
    axes = {"core": "2,8", "max": "4", "queue": "0,5", "policy": "abort,discard-oldest"}
    pools, notes = read_model(Grid, axes).pools()
    assert [pool.label for pool in pools] == ["2/4/0", "2/4/5", "2/4/5:discard-oldest"]
    assert [note.partition(":")[0] for note in notes] == [
        "Skipped 1 of 8 grid cells",
        "Skipped 4 of 8 grid cells",
    ]


@pytest.mark.parametrize(
    ("base", "label"), [("fixed/8", "20/20/unbounded"), ("10/50/200", "20/50/200")]
)
def test_missing_axes_come_from_the_pool(base, label):
    pools, _ = read_model(Grid, {"core": 20}).around(parse_pool(base)).pools()
    assert [pool.label for pool in pools] == [label]


@pytest.mark.parametrize("axes", [{"core": "1..2000000000"}, {"core": "1..999", "max": "1..999"}])
def test_a_huge_grid_is_refused(axes):
    with pytest.raises(InputError, match="100,000"):
        read_model(Grid, axes | {"queue": 0}).pools()


@given(st.text() | st.from_regex(r"([0-9]{1,3}(\.\.[0-9]{1,3}(:[0-9])?)?,?){1,3}", fullmatch=True))
def test_any_axis_gives_distinct_sizes_or_a_clear_error(text):
    with contextlib.suppress(InputError):
        sizes = read_model(Grid, {"core": text}).core
        assert 0 < len(sizes) == len(set(sizes))


@pytest.mark.parametrize(
    ("pool", "idle"),
    [
        (PoolSpec(8, 50, None), ["max"]),
        (PoolSpec(8, 8, None, "discard"), ["discard"]),
        (PoolSpec(8, 8, 5, keep_alive_s=1), ["keep-alive"]),
        (PoolSpec(10, 50, 200), []),
        (parse_pool("tomcat"), []),
    ],
)
def test_settings_with_no_effect_are_named(pool, idle):
    assert [note.split()[0] for note in idle_settings(pool)] == idle
