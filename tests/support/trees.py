"""Trees written out by hand, and large random ones.

A written tree is a verdict, `(verdict, rows)`, or a dict from each branch's condition to a tree.
"""

import random
from dataclasses import replace

from rulegen.model import Branch, Feature, Node, Tree
from tests.support.conditions import number
from tests.support.models import SCHEMA


def split(condition, if_true, otherwise):
    (opposite,) = condition.complement()
    return {condition: if_true, opposite: otherwise}


def written_tree(written, schema=SCHEMA):
    nodes, queue = [], [written]
    for node in queue:
        if isinstance(node, dict):
            branches = tuple(Branch(test, len(queue) + i) for i, test in enumerate(node))
            queue += node.values()
            nodes.append(Node(schema.default, (0,) * len(schema.classes), branches))
        else:
            verdict, rows = (node, 1) if isinstance(node, str) else node
            nodes.append(Node(verdict, tuple(rows * (c == verdict) for c in schema.classes)))
    for index, node in reversed(list(enumerate(nodes))):
        if below := [nodes[branch.child].counts for branch in node.branches]:
            nodes[index] = replace(node, counts=tuple(map(sum, zip(*below, strict=True))))
    return Tree(schema, tuple(nodes))


def number_schema(names, classes=SCHEMA.classes):
    features = tuple(Feature(name, "number", stand_in=0.0) for name in names)
    return replace(SCHEMA, features=features, classes=tuple(sorted(classes)))


def grown_tree(seed, leaves, features, values, classes=SCHEMA.classes):
    """Every leaf can be reached. Features take the values `range(values)`; missing goes with 0."""
    rng = random.Random(seed)
    schema = number_schema([f"f{i}" for i in range(features)], classes)
    root = {None: schema.default}
    ends = [(root, None, dict.fromkeys(schema.by_name, range(values)))]
    while ends and leaves > 1:
        parent, branch, region = ends.pop(rng.randrange(len(ends)))
        if names := [name for name, held in region.items() if len(held) > 1]:
            name, leaves = rng.choice(names), leaves - 1
            held, cut = region[name], rng.randrange(1, len(region[name]))
            low = number(name, le=held[cut] - 0.5, missing=True)
            parent[branch] = node = split(low, *rng.sample(classes, 2))
            for side, part in zip(node, (held[:cut], held[cut:]), strict=True):
                ends.append((node, side, {**region, name: part}))
    return written_tree(root[None], schema)
