import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import InputError
from harness.spec import units

PARSERS = (
    units.parse_duration,
    units.parse_rate,
    units.parse_size,
    units.parse_share,
    units.parse_factor,
    units.parse_whole,
)


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (units.parse_duration, "80ms", 0.08),
        (units.parse_duration, "80 MS", 0.08),
        (units.parse_duration, "250µs", 0.00025),
        (units.parse_duration, "1,5s", 1.5),
        (units.parse_duration, "0,125s", 0.125),
        (units.parse_duration, "2m", 120),
        (units.parse_duration, "0ms", 0),
        (units.parse_rate, "120/m", 2),
        (units.parse_rate, "10_000 / s", 10_000),
        (units.parse_size, "64KiB", 65_536),
        (units.parse_size, "1mb", 1_000_000),
        (units.parse_share, "0.1%", 0.001),
        (units.parse_share, "0", 0),
        *(
            (units.parse_rate, f"110{unit}", 110)
            for unit in (" rps", " req/s", "TPS", " per second")
        ),
        (units.parse_rate, "10k/s", 10_000),
        (units.parse_rate, "1.5k requests/minute", 25),
        (units.parse_rate, "1.000.000/h", pytest.approx(1e6 / 3600)),
        (units.parse_rate, "1,200.5/s", 1200.5),
        (units.parse_rate, "1.200,5/s", 1200.5),
        (units.parse_rate, "1.125/s", 1.125),
        (units.parse_duration, "1.500s", 1.5),
        (units.parse_duration, "30 seconds", 30),
        (units.parse_duration, "1h30m", 5400),
        (units.parse_duration, "1 hour 30 minutes", 5400),
        (units.parse_duration, "1d", 86_400),
        (units.parse_duration, "PT30S", 30),
        (units.parse_duration, "P1DT1M", 86_460),
        (units.parse_size, "512Mi", 512 * 2**20),
        (units.parse_whole, "Integer.MAX_VALUE", 2**31 - 1),
        (units.parse_whole, "1,000", 1000),
        (units.parse_whole, "2.5k", 2500),
        (units.parse_whole, 5.0, 5),
    ],
)
def test_quantities_are_read_as_people_type_them(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (units.parse_duration, "80", "no unit"),
        (units.parse_duration, "80 parsecs", "unknown unit"),
        (units.parse_duration, "-1s", "negative"),
        (units.parse_duration, "1,500ms", "ambiguous"),
        (units.parse_duration, "1e999s", "too large"),
        (units.parse_rate, "10.000/s", "ambiguous.*Write 10000 or 10"),
        (units.parse_rate, "10,000/s", "ambiguous.*Write 10000 or 10"),
        (units.parse_duration, "1.500ms", "ambiguous.*Write 1500 or 1.5"),
        (units.parse_duration, "30m1h", "unknown unit"),
        (units.parse_duration, "1h30", "unknown unit"),
        (units.parse_duration, "1.2.3s", "not one number"),
        (units.parse_whole, "1.000", "ambiguous"),
        (units.parse_whole, "1.5", "not a whole number"),
        (units.parse_whole, "10 20", "not one number"),
        (units.parse_size, "512m", "512MiB.*512MB"),
        (units.parse_size, "64", "no unit"),
        (units.parse_share, "0.1", "no unit"),
        (units.parse_share, "101%", "more than the whole"),
        (units.parse_factor, "0", "out of range"),
    ],
)
def test_unclear_quantities_are_refused_with_the_cause(parse, text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


@given(st.sampled_from(PARSERS), st.text() | st.from_regex(r"[-0-9.,_e]{1,9} ?(ms|/s|%|KiB)?"))
def test_any_text_gives_a_finite_value_or_a_clear_error(parse, text):
    with contextlib.suppress(InputError):
        assert 0 <= parse(text) <= 1e15


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0, "0 ms"),
        (0.0804, "80.4 ms"),
        (0.9999, "1 s"),
        (1.9, "1.9 s"),
        (100, "100 s"),
        (7200, "2 h"),
    ],
)
def test_durations_are_shown_to_three_digits(seconds, text):
    assert units.format_duration(seconds) == text
