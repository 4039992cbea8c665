"""The default policy for each benchmark table, in every target, against its tree."""

from functools import cache
from itertools import compress

import pyarrow as pa
import pyarrow.csv
import pytest

import rulegen
from benchmarks.tables import pair
from rulegen.model import Rows
from rulegen.verify import edge_records
from tests.support.data import public_file
from tests.support.engines.targets import QUERIES, for_targets, typed_table

TABLES = ("nsl", "unsw", "kdd")
ROWS_FOR_EACH_RULE_ALONE = 1000


@cache
def trained(name):
    """The policy, then its test rows as the file has them, and its edge records, with verdicts."""
    public_file("nsl-kdd")
    files = pair(name)
    result = rulegen.train(files.train, test_size=0)
    tree = result.tree
    # Rows that agree on every column which the tree reads are one case.
    used = [feature.name for feature in tree.used_features]
    real = pyarrow.csv.read_csv(files.test).group_by(used, use_threads=False).aggregate([])
    records = edge_records(tree, result.rules)
    edges = typed_table(tree.used_features, records)
    edge_verdicts = tree.verdicts(Rows.of_records(tree.used_features, records)).tolist()
    table = pa.concat_tables([real, edges], promote_options="permissive")
    return result.rules, table, [*tree.predict(real.to_pylist()), *edge_verdicts]


@for_targets("apply", "python", *QUERIES)
@pytest.mark.parametrize("name", TABLES)
def test_every_test_row_and_edge_record(target, name):
    rules, table, expected = trained(name)
    assert target.verdicts(rules, table) == expected


@for_targets("sigma")
@pytest.mark.parametrize("name", TABLES)
def test_sigma_but_for_unseen_values_that_differ_only_in_case(target, name):
    """Sigma ignores letter case, and `cased` is kept for values that are known to clash."""
    rules, table, expected = trained(name)
    kept = [True] * table.num_rows
    for feature, seen in rules.training.categories.items():
        twins = {category.swapcase() for category in seen} - seen
        for row, category in enumerate(table[feature].to_pylist()):
            kept[row] &= category not in twins
    assert sum(kept) > 0.75 * table.num_rows
    assert target.verdicts(rules, table.filter(kept)) == list(compress(expected, kept))


@for_targets("predicates-portable-sqlite", "predicates-duckdb", "predicates-postgresql")
def test_each_rule_alone_on_a_sample(target):
    rules, table, expected = trained("unsw")
    sample = range(0, len(expected), len(expected) // ROWS_FOR_EACH_RULE_ALONE)
    assert target.verdicts(rules, table.take(list(sample))) == [expected[row] for row in sample]
