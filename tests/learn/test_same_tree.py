"""The same rows give the same tree, however they are ordered, cut up or surrounded."""

from dataclasses import replace

import numpy as np
import pytest

from rulegen.learn import Inputs, LearnOptions, learn
from rulegen.learn.job import Job
from rulegen.learn.learner import run
from rulegen.model import Dataset, Rows
from tests.support.learning import sample_of, traffic, tree_of
from tests.support.parts import PickledParts

OPTIONS = [
    {},
    {"algorithm": "c45"},
    {"algorithm": "id3", "prune": "rep"},
    {"prune": "ccp", "class_weight": "balanced", "criterion": "entropy"},
    {"splitter": "random", "max_features": "sqrt", "prune": "pessimistic"},
    {"max_fpr": 0.05},
]


def scattered(sample):
    shard = sample.rows.part
    parts = np.split(np.random.default_rng(0).permutation(shard.members), [0, 7, 1000])
    return replace(sample, rows=PickledParts([shard.at_root(part) for part in parts], []))


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_in_shards(options):
    data, options = traffic(0, 2500, weighted=True), LearnOptions(**options)
    in_shards = run(Job.of(options, scattered(sample_of(data, options.seed))))
    whole = learn(Inputs.of(data), options)
    assert whole.tree.leaf_count > 3
    assert (in_shards.tree, in_shards.path) == (whole.tree, whole.path)


def test_passes_grow_with_depth_and_not_with_nodes():
    sample = scattered(sample_of(traffic(0, 4000, noise=0.5)))
    tree = run(Job.of(LearnOptions(prune="none", max_depth=12), sample), merge=False).tree
    assert len(sample.rows.passes) <= 3 * tree.depth + 4 < len(tree.nodes) / 5


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_in_any_order(options):
    rng = np.random.default_rng(0)
    data = traffic(1, 1000, weighted=True).take(rng.integers(0, 1000, 2000))
    assert tree_of(data, **options) == tree_of(data.take(rng.permutation(2000)), **options)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_values_that_only_other_rows_have_change_nothing(options):
    data = traffic(2, 4000).take(slice(1500))
    records = [data.rows.record(row) for row in range(len(data))]
    alone = Dataset(data.schema, Rows.of_records(data.schema.features, records), data.labels)
    assert tree_of(data, **options) == tree_of(alone, **options)


def test_cutting_to_a_depth_is_growing_to_it():
    sample = sample_of(traffic(3, 1500))
    full, shallow = (Job.of(LearnOptions(max_depth=depth), sample) for depth in (None, 4))
    assert full.tree(full.grow().to_depth(4)) == shallow.tree(shallow.grow())
