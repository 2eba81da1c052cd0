import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from uav_association.assignment import assign, pairs_within

sizes = st.sampled_from([0, 1, 2, 5, 12, 300])


@given(sizes, sizes, st.integers(0, 2**32 - 1), st.sampled_from([0.01, 0.3, 1]))
def test_the_assignment_is_one_to_one_and_the_best_there_is(height, width, seed, density):
    rng = np.random.default_rng(seed)
    gains = rng.normal(1, 2, (height, width)) * (rng.random((height, width)) < density)
    rows, columns = np.nonzero(gains)
    chosen = assign(rows, columns, gains[rows, columns])
    assert len(set(rows[chosen])) == len(set(columns[chosen])) == len(chosen)
    useful = np.maximum(gains, 0)
    assert gains[rows[chosen], columns[chosen]].sum() == pytest.approx(useful[linear_sum_assignment(-useful)].sum())


@given(sizes, sizes, st.integers(0, 2**32 - 1))
def test_every_close_pair_is_found_even_on_one_spot(height, width, seed):
    rng = np.random.default_rng(seed)
    a, b = (rng.integers(0, 30, (count, 2)) @ np.array([1, 1j]) for count in (height, width))
    radii = rng.uniform(0, 4, height)
    expected = np.nonzero(np.abs(a[:, None] - b) <= radii[:, None])
    assert sorted(zip(*pairs_within(a, b, radii), strict=True)) == sorted(zip(*expected, strict=True))
