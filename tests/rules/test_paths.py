from rulegen.model import Range
from rulegen.rules import extract
from tests.support.conditions import number, service
from tests.support.trees import split, written_tree


def paths(written):
    return [
        (rule.conditions, rule.verdict) for rule in extract(written_tree(written), "paths").rules
    ]


def test_a_rule_for_each_leaf_with_bounds_merged_and_the_largest_first():
    inner = split(number("x", le=1, missing=True), ("normal", 5), ("dos", 9))
    assert paths(split(number("x", le=2), inner, ("scan", 7))) == [
        ((number("x", gt=1, le=2),), "dos"),
        ((number("x", gt=2, missing=True),), "scan"),
        ((number("x", le=1),), "normal"),
    ]


def test_splits_that_change_no_verdict_are_undone_from_the_leaves_up():
    useless = split(number("y", le=1), "dos", split(service("dns"), "dos", "dos"))
    assert paths(split(number("x", le=2), useless, "normal")) == [
        ((number("x", le=2),), "dos"),
        ((number("x", gt=2, missing=True),), "normal"),
    ]


def test_a_leaf_that_no_record_reaches_has_no_rule_and_keeps_no_split_alive():
    below = split(number("y", le=1), split(number("x", gt=5), "scan", "dos"), "dos")
    assert [verdict for _, verdict in paths(split(number("x", le=2), below, "normal"))] == [
        "dos",
        "normal",
    ]


def test_categories_with_one_verdict_share_a_rule_and_their_rows():
    written = {
        service("dns"): ("dos", 3),
        service("http"): ("normal", 4),
        service("ssh", missing=True): ("dos", 3),
        service("dns", "http", "ssh", negated=True): ("normal", 0),
    }
    assert paths(written) == [
        ((service("dns", "ssh", missing=True),), "dos"),
        ((service("dns", "ssh", negated=True),), "normal"),
    ]


def test_ranges_with_one_verdict_share_a_rule_only_where_they_touch():
    written = {
        number("x", gt=3): "dos",
        number("x", le=1): ("dos", 5),
        number("x", gt=2, le=3): ("normal", 3),
        number("x", gt=1, le=2): "dos",
        Range.only_missing("x"): "normal",
    }
    assert paths(written) == [
        ((number("x", le=2),), "dos"),
        ((number("x", gt=2, le=3, missing=True),), "normal"),
        ((number("x", gt=3),), "dos"),
    ]
