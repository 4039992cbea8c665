"""Random models over a domain small enough to try every kind of record."""

import itertools
import math
import random

from rulegen.model import (
    Branch,
    Categories,
    Feature,
    Node,
    Range,
    Rule,
    RuleSet,
    Schema,
    Tree,
    with_ids,
)

THRESHOLDS = (-1.5, 0.1, 2.0)
CATEGORIES = ("dns", "http", "ssh")
SCHEMA = Schema(
    label="label",
    features=(Feature("x", "number"), Feature("y", "number"), Feature("service", "category")),
    classes=("dos", "normal", "scan"),
    default="normal",
    benign="normal",
)


def every_record():
    """On and beside each threshold, infinite, missing, and each category, seen or not."""
    beside = [math.nextafter(threshold, math.inf) for threshold in THRESHOLDS]
    numbers = [None, -math.inf, math.inf, *THRESHOLDS, *beside]
    combinations = itertools.product(numbers, numbers, [None, "unseen", *CATEGORIES])
    return [dict(zip(SCHEMA.by_name, values, strict=True)) for values in combinations]


def random_condition(rng):
    feature, missing = rng.choice(SCHEMA.features), rng.random() < 0.5
    kind = Range if feature.type == "number" else Categories
    if rng.random() < 0.15:
        is_missing = kind.only_missing(feature.name)
        return is_missing if missing else is_missing.complement()[0]
    if kind is Categories:
        values = frozenset(rng.sample(CATEGORIES, rng.randint(1, 2)))
        negated = rng.random() < 0.5
        return Categories(feature=feature.name, values=values, negated=negated, missing=missing)
    low, high = sorted(rng.sample(THRESHOLDS, 2))
    shapes = [{"gt": low}, {"le": high}, {"gt": high}, {"le": low}, {"gt": low, "le": high}]
    bounds = rng.choice(shapes)
    return Range(feature=feature.name, missing=missing, **bounds)


def random_tree(seed, splits=8):
    """It may hold useless splits, three-way splits and leaves that no record reaches."""
    rng = random.Random(seed)
    branches = {}
    node_count = 1
    for _ in range(rng.randint(0, splits)):
        leaf = rng.choice([index for index in range(node_count) if index not in branches])
        condition = random_condition(rng)
        sides = (condition, *condition.complement())
        branches[leaf] = tuple(Branch(side, node_count + i) for i, side in enumerate(sides))
        node_count += len(sides)
    nodes = [
        Node(rng.choice(SCHEMA.classes), (1, 1, 1), branches.get(index, ()))
        for index in range(node_count)
    ]
    return Tree(SCHEMA, tuple(nodes))


def random_rules(seed, most=6):
    rng = random.Random(seed)
    rules = []
    for _ in range(rng.randint(0, most)):
        conditions = [random_condition(rng) for _ in range(rng.randint(1, 3))]
        one_per_feature = {condition.feature: condition for condition in conditions}
        rules.append(Rule(tuple(one_per_feature.values()), rng.choice(SCHEMA.classes)))
    return RuleSet(SCHEMA, with_ids(rules), "ordered")
