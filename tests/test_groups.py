"""Numbering by counting gives what sorting gives."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lsqlab.arrays import least_rows
from lsqlab.groups import numbered, rows_by_group, run_sums, subgroups

N = 9000
RNG = np.random.default_rng(0)
LEVELS = RNG.integers(0, 40, N) * 3
COLUMNS = {
    "levels": LEVELS.astype(float),
    "negative": LEVELS - 70,
    "halves": LEVELS / 2,
    "float32": LEVELS.astype(np.float32),
    "int8 from end to end": RNG.integers(-128, 128, N).astype(np.int8),
    "ids past doubles": 2**62 + LEVELS,
    "far apart": np.where(LEVELS > 50, 2**63 - 1, -(2**63)),
    "all but whole": LEVELS + 1e-13 * (np.arange(N) % 2),
    "tiny beside whole": np.where(LEVELS > 50, 1e-300, np.where(LEVELS > 20, 0.0, -5.0)),
    "distinct": RNG.normal(size=N),
    "gaps": np.where(LEVELS > 100, np.nan, LEVELS),
    "infinite": np.where(LEVELS > 100, np.inf, LEVELS),
    "text": LEVELS.astype(str),
    "dates": np.where(LEVELS > 100, np.datetime64("NaT"), LEVELS.astype("M8[D]")),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_numbering_is_that_of_sorting(name):
    distinct, codes = numbered(COLUMNS[name])
    expected = np.unique(COLUMNS[name], return_inverse=True)
    assert distinct.dtype == expected[0].dtype
    assert_array_equal(distinct, expected[0])
    assert_array_equal(codes, expected[1])


def test_subgroups_are_the_distinct_pairs():
    groups, values = RNG.integers(0, 300, N), RNG.integers(5, 9, N) / 4
    expected = np.unique(np.c_[groups, values], axis=0, return_inverse=True)[1].ravel()
    assert_array_equal(subgroups(groups, values), expected)


def test_each_group_keeps_its_rows_in_order():
    assert [rows.tolist() for rows in rows_by_group(np.array([3, 0, 3, 1, 0]))] == [[1, 4], [3], [], [0, 2]]
    sums, groups = run_sums(np.array([[1.0, 2, 4, 8]]), np.array([0, 0, 2, 5]))
    assert (sums.tolist(), groups.tolist()) == ([[3, 4, 8]], [0, 2, 5])


@pytest.mark.parametrize("count", [1, 700, N])
def test_the_least_rows_are_the_first_of_a_stable_sort(count):
    assert sorted(least_rows(LEVELS, count)) == sorted(np.argsort(LEVELS, kind="stable")[:count])
