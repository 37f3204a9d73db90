"""Columns that are written at once, against Python's own formatting."""

import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from basestation.support import bulk_cells as cells
from basestation.support.spreadsheets import END, number_cell

HALVES = st.integers(-(10**6), 10**6).map(lambda thousandths: thousandths / 1000)


@given(st.lists(st.floats() | HALVES, min_size=1), st.integers(0, 5), st.text())
def test_numbers_are_rounded_as_python_rounds_them(values, decimals, text):
    rows = cells.join_rows([cells.numbers(np.array(values), decimals), cells.texts([text])])
    assert rows == "".join(f"{number_cell(value, decimals)},{text}{END}" for value in values)


@pytest.mark.parametrize("zone", ["Europe/London", "America/St_Johns", "Australia/Lord_Howe"])
def test_times_follow_the_changes_of_the_clocks(zone):
    moments, zone = 1767225600.9 + 1799 * np.arange(18000), ZoneInfo(zone)
    rows = cells.join_rows([cells.times(moments, None), cells.times(moments, zone)])
    local = [datetime.datetime.fromtimestamp(int(each), zone) for each in moments]
    assert rows.splitlines() == [
        f"{each.astimezone(datetime.UTC):%Y-%m-%dT%H:%M:%SZ},{each.isoformat()}" for each in local
    ]
