"""Each kernel against the same sum done row by row."""

import itertools

import numpy as np
import pytest

from rulegen.compact.bitsets import WORD, histograms, pack, select, step_behind, weigh, weigh_terms
from rulegen.compact.cuts import best_cuts

WORDS = 9
ROWS = WORDS * WORD


@pytest.fixture(params=range(10))
def rng(request):
    return np.random.default_rng(request.param)


def test_select_and_weigh(rng):
    codes, accepted = rng.integers(0, 7, ROWS, dtype=np.uint16), rng.random(7) < 0.5
    costs, bits = rng.integers(1, 999, WORDS), np.empty(WORDS, np.uint64)
    select(codes, np.frombuffer(accepted.tobytes(), bool), bits)
    assert weigh(bits, costs) == costs.repeat(WORD)[accepted[codes]].sum()


def test_weigh_terms(rng):
    terms, costs = rng.random((rng.integers(1, 5), ROWS)) < 0.7, rng.integers(1, 999, WORDS)
    sign = rng.integers(-1, 2, ROWS)
    gains = sign * costs.repeat(WORD)
    scratch, if_dropped = np.empty((2, WORDS), np.uint64), np.empty(len(terms), np.int64)
    bits = np.array(list(map(pack, terms)))
    gain = weigh_terms(bits, pack(sign > 0), pack(sign < 0), costs, scratch, if_dropped)
    assert gain == gains[terms.all(axis=0)].sum()
    without = [gains[np.delete(terms, at, 0).all(axis=0)].sum() for at in range(len(terms))]
    assert (gain + if_dropped).tolist() == without


def test_step_behind(rng):
    (mine, other), labels = rng.random((2, ROWS)) < 0.5, rng.integers(0, 3, ROWS)
    costs, left = rng.integers(1, 999, WORDS), pack(mine)
    gain = step_behind(left, pack(labels == 0), pack(other), pack(labels == 1), costs)
    assert gain == (costs.repeat(WORD) * np.array([-1, 1, 0])[labels])[mine & other].sum()
    assert (left == pack(mine & ~other)).all()


def test_histograms_are_exact_for_few_rows_and_estimated_for_many(rng):
    codes, chosen = rng.integers(0, 5, (ROWS, 3), dtype=np.uint16), rng.random(ROWS) < 0.9
    costs, features = rng.integers(200, 300, WORDS), np.array([2, 0], np.uint16)
    expected = [np.bincount(codes[:, f], costs.repeat(WORD) * chosen, 5) for f in features]
    exact, estimated = np.zeros((2, 2, 5), np.float32)
    assert not histograms(pack(chosen), costs, codes, features, ROWS, exact)
    assert histograms(pack(chosen), costs, codes, features, ROWS // 4, estimated)
    assert (exact == expected).all()
    assert estimated.sum() == pytest.approx(exact.sum(), rel=0.1)


@pytest.mark.parametrize("is_category", [False, True])
def test_the_best_cut_is_as_good_as_any_term(rng, is_category):
    bins = 7
    helped, harmed = np.float32(rng.integers(0, 9, (2, 1, bins)) * (rng.random((2, 1, bins)) < 0.7))
    merits, accepted = np.empty(1), np.zeros((1, bins), bool)
    feature = (np.zeros(1, np.uint16), np.array([bins]), np.array([is_category]))
    best_cuts(
        helped, harmed, *feature, True, False, 0.0, np.empty(bins, np.uint16), merits, accepted
    )

    def saved(accepts):
        return (harmed - helped)[0, ~np.array(accepts)].sum()

    terms = [
        accepts
        for accepts in itertools.product([False, True], repeat=bins)
        if (is_category or np.count_nonzero(np.diff(accepts[:-1])) <= 1) and any(accepts)
    ]
    assert merits[0] == max(map(saved, terms)) == saved(accepted[0])
