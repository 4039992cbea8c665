from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.errors import InputError
from rulegen.learn import Split, hold_out
from rulegen.model import Numbers, Origins, Ranked
from rulegen.numerics.hashing import row_hashes
from rulegen.numerics.threads import OnePart
from tests.support.data import FLOWS
from tests.support.learning import dataset, traffic


def held_out(data, *options, **named):
    """Which rows are held out. Each carries its number as its time."""
    numbers = np.arange(len(data), dtype=float)
    data = replace(data, origins=Origins(data.labels, Numbers(numbers)))
    held = hold_out(OnePart(Split(data)), *options, **named).part.held_out
    return np.isin(numbers, held.origins.time.values if held else [])


def test_each_class_gives_its_share_and_keeps_a_row():
    data = dataset("a" * 400 + "b" * 40 + "cdef", x=range(444))
    held = held_out(data, 0.25, seed=0)
    assert np.bincount(data.labels.ranks[held]).tolist() == [100, 10]
    assert not held_out(data, 0, seed=0).any()
    assert (held != held_out(data, 0.25, seed=1)).any()


def test_the_same_rows_are_held_in_any_order_and_copies_are_shared_out():
    rng = np.random.default_rng(0)
    data = traffic(0, 10).take(rng.integers(0, 10, 4000))
    shuffled = data.take(rng.permutation(4000))
    one, other = (Counter(row_hashes(d)[held_out(d, 0.25, 0)].tolist()) for d in (data, shuffled))
    assert one == other
    assert len(one) == 10
    assert all(60 < copies < 140 for copies in one.values())


def test_hashes_depend_on_the_values_alone():
    one = dataset("aaaaa", x=[0.0, 1, 2, None, 2], y=[5, 2, 1, 0, 1], s=["p", "q", "q", None, "r"])
    other = dataset("xyz", s=["p", None, "z"], y=[5, 0, 7], x=[-0.0, None, 7])
    assert len(set(row_hashes(one))) == 5
    assert np.isin(row_hashes(one), row_hashes(other)).tolist() == [True, False, False, True, False]


@pytest.mark.parametrize("sizes", [[10] * 40, [390, 10], [200, 200], [300, 50, 30, 20]])
def test_groups_stay_whole(sizes):
    group = np.arange(len(sizes)).repeat(sizes)
    groups = Ranked.of_categories([f"g{number}" for number in group])
    held = held_out(traffic(0, 400), 0.25, 0, groups=groups)
    assert not set(group[held]) & set(group[~held])
    assert abs(held.sum() - 100) <= (0 if len(sizes) > 2 else 100)
    assert held.any()


def test_the_latest_rows_are_held_and_an_instant_stays_whole():
    times = Ranked.of_numbers(np.array([9, 1, 2, np.nan, 3, 7, 7, 7, 4, 5, 6, 0]))
    held = held_out(traffic(0, 12), 0.25, 0, times=times)
    assert np.flatnonzero(held).tolist() == [0, 5, 6, 7]


@pytest.mark.parametrize(("key", "option"), [("groups", "--split-by"), ("times", "--split-time")])
def test_one_group_or_instant_cannot_be_split(key, option):
    with pytest.raises(InputError, match=option):
        held_out(traffic(0, 5), 0.25, 0, **{key: Ranked.of_numbers(np.ones(5))})


def test_the_letter_case_of_the_header_changes_no_held_out_row():
    rows = pl.read_csv(FLOWS, n_rows=600)
    plain, upper = (rulegen.train(own) for own in (rows, rows.rename(str.upper)))
    assert upper.summary["held_out"]["confusion"] == plain.summary["held_out"]["confusion"]
    assert upper.tree.nodes[1].counts == plain.tree.nodes[1].counts
    assert upper.rules.predict(rows).tolist() == plain.rules.predict(rows).tolist()
