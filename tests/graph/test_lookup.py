"""Finding integers and pairs, against plain Python."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hetlink.graph.folds import among
from hetlink.graph.lookup import ABSENT, locate

INTEGERS = st.lists(st.integers(0, 9)) | st.lists(st.integers(-2, 9) | st.integers(2**40, 2**40 + 3))
PAIRS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)))


@settings(derandomize=True, deadline=None)
@given(INTEGERS, INTEGERS)
def test_a_value_is_found_where_it_first_stands(values, others):
    found = locate(np.array(values, dtype=int), np.array(others, dtype=int))
    assert found.tolist() == [others.index(value) if value in others else ABSENT for value in values]


@settings(derandomize=True, deadline=None)
@given(PAIRS, PAIRS)
def test_pairs_are_found_among_others(pairs, others):
    found = among(*(np.array(listed, dtype=int).reshape(-1, 2).T for listed in (pairs, others)))
    assert found.tolist() == [pair in others for pair in pairs]
