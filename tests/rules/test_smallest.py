"""Sizes against the true minimum, on trees small enough to list every possible rule."""

import heapq
import itertools
import math

import numpy as np
from scipy.optimize import LinearConstraint, milp

from rulegen.rules import extract
from tests.support.trees import grown_tree

CLASSES = ("dos", "normal")


def every_rule(features, values):
    """Each box of the grid as (size, which points it holds)."""
    points = np.array(list(itertools.product(range(values), repeat=features)))
    spans = list(itertools.combinations_with_replacement(range(values), 2))
    boxes = np.array(list(itertools.product(spans, repeat=features)))
    low, high = boxes[:, None, :, 0], boxes[:, None, :, 1]
    sizes = (low > 0).sum(axis=(1, 2)) + (high < values - 1).sum(axis=(1, 2))
    return points, sizes, ((low <= points) & (points <= high)).all(axis=2)


def alerts(tree, points):
    records = (dict(zip(tree.schema.by_name, point, strict=True)) for point in points)
    return np.array([tree.verdict(record) == "dos" for record in records])


def smallest_cover(alert, sizes, holds):
    true_alone = ~holds[:, ~alert].any(axis=1)
    each_alert_covered = LinearConstraint(holds[true_alone][:, alert].T, lb=1)
    return round(milp(sizes[true_alone], constraints=each_alert_covered, integrality=1).fun)


def shortest_list(alert, sizes, holds):
    """A shortest path, over the sets of points that no rule has taken yet."""
    alerting, *boxes = (sum(1 << int(i) for i in row.nonzero()[0]) for row in (alert, *holds))
    queue, least = [(0, (1 << len(alert)) - 1)], {}
    while (nearest := heapq.heappop(queue))[1] & alerting:
        size, left = nearest
        for more, box in zip(sizes.tolist(), boxes, strict=True):
            one_verdict = box & left & alerting in (0, box & left)
            if one_verdict and size + more < least.get(left & ~box, math.inf):
                least[left & ~box] = size + more
                heapq.heappush(queue, (size + more, left & ~box))
    return nearest[0]


def found_and_least(form, oracle, leaves, features, values):
    points, sizes, holds = every_rule(features, values)
    trees = [grown_tree(seed, leaves, features, values, CLASSES) for seed in range(12)]
    found = np.array([extract(tree, form).size for tree in trees])
    least = np.array([oracle(alerts(tree, points), sizes, holds) for tree in trees])
    assert (found >= least).all()
    return found.sum(), least.sum()


def test_standalone_rules_are_within_a_percent_of_the_smallest():
    found, least = found_and_least("standalone", smallest_cover, leaves=40, features=4, values=4)
    assert found <= 1.01 * least


def test_ordered_rules_are_within_five_percent_of_the_shortest():
    found, least = found_and_least("ordered", shortest_list, leaves=10, features=4, values=2)
    assert found <= 1.05 * least
