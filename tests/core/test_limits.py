import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import plyforge as pf
from plyforge.core.limits import Limits

SECONDS = st.floats(0, 10_000)


@given(st.floats(0.001, 10_000), SECONDS, SECONDS, st.none() | st.integers(1, 100))
def test_a_budget_never_runs_the_clock_out(remaining, increment, byoyomi, moves_to_go):
    typical, most = pf.Clock(remaining, increment, byoyomi, moves_to_go).budget()
    assert 0 <= typical <= most < remaining + byoyomi


def test_byoyomi_is_nearly_all_used():
    assert pf.Clock(0, byoyomi=10).budget()[0] > 9


def test_a_tiny_byoyomi_is_not_all_kept_in_reserve():
    assert pf.Clock(0, byoyomi=0.03).budget()[0] == pytest.approx(0.015)


def test_the_tighter_limit_wins():
    assert Limits(time=5, depth=3).within(Limits(time=2, nodes=9)) == Limits(2, 3, 9)
    assert Limits().within(Limits()) == Limits(time=1)
    assert Limits().within(Limits(depth=4)).budget() == (math.inf, math.inf)


@pytest.mark.parametrize("limit", [{"time": 0}, {"time": math.nan}, {"depth": -1}, {"nodes": 0}])
def test_limits_must_be_positive(limit):
    with pytest.raises(pf.OptionError, match="greater than zero"):
        Limits(**limit)


def test_a_clock_that_is_no_number_is_refused():
    with pytest.raises(pf.OptionError, match="must be numbers"):
        pf.Clock(math.nan)
