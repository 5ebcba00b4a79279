import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.chainage import clock_position, format_chainage, parse_chainage
from pipelines.errors import InputError


@pytest.mark.parametrize(
    ("text", "metres"),
    [("K12+345.6", 12345.6), (" k0+5 ", 5), ("ZDK3 + 020", 3020), ("12+345", 12345), ("-K0+010", -10), ("87.5", 87.5)],
)
def test_chainage_is_read_as_people_write_it(text, metres):
    assert parse_chainage(text) == pytest.approx(metres)


@pytest.mark.parametrize("text", ["", "K12", "K12+1345", "K12+345,6", "nan", "inf", "1e999", "K12+-3"])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="not a chainage"):
        parse_chainage(text)


@pytest.mark.parametrize(
    ("metres", "text"),
    [(12345.6, "K12+345.6"), (5, "K0+005.0"), (999.96, "K1+000.0"), (-0.01, "K0+000.0"), (-10, "-K0+010.0")],
)
def test_chainage_is_printed(metres, text):
    assert format_chainage(metres) == text


@given(st.floats(-1e7, 1e7))
def test_printed_chainage_reads_back(metres):
    assert parse_chainage(format_chainage(metres, decimals=3)) == pytest.approx(metres, abs=0.00051)


@pytest.mark.parametrize(
    ("angle_deg", "clock"), [(0, "12:00"), (90, "3:00"), (180, "6:00"), (-90, "9:00"), (45, "1:30"), (-1, "12:00")]
)
def test_clock_position(angle_deg, clock):
    assert clock_position(angle_deg) == clock
