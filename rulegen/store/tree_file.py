"""Reading `tree.json`."""

import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from rulegen.model import Branch, Categories, Condition, Node, Range, Schema, Tree
from rulegen.model.formats import TREE, TREE_FORMATS
from rulegen.store.common_fields import SCHEMA_KEYS, read_format, read_schema
from rulegen.store.conditions import read_condition
from rulegen.store.entry import Entry


def load_tree(path: str | Path) -> Tree:
    path = Path(path)
    document = Entry.of_json(path / TREE if path.is_dir() else path)
    read_format(document, TREE_FORMATS)
    fields = document.fields(["format", "default", "features", "nodes"], SCHEMA_KEYS)
    schema = read_schema(fields)
    nodes = tuple(
        _read_node(entry, index, schema) for index, entry in enumerate(fields["nodes"].items())
    )
    children = sorted(branch.child for node in nodes for branch in node.branches)
    if not nodes or children != list(range(1, len(nodes))):
        document.fail("The nodes do not form a tree: each but the first needs exactly one parent.")
    return Tree(schema, nodes)


def _read_node(entry: Entry, index: int, schema: Schema) -> Node:
    fields = entry.fields(["verdict", "counts"], ["branches"])
    counts = tuple(count.count() for count in fields["counts"].items())
    if len(counts) != len(schema.classes):
        entry.fail(f"Node {index} needs one count for each of the {len(schema.classes)} classes.")
    listed = fields["branches"].items() if "branches" in fields else []
    branches = tuple(_read_branch(branch, schema) for branch in listed)
    if any(branch.child <= index for branch in branches):
        entry.fail(f"Node {index} has a child that does not come after it.")
    if branches and not _is_partition([branch.condition for branch in branches]):
        entry.fail(f"The branches of node {index} must test one feature, and take each value once.")
    return Node(fields["verdict"].choice(schema.classes), counts, branches)


def _read_branch(entry: Entry, schema: Schema) -> Branch:
    fields = entry.fields(["if", "child"])
    condition = read_condition(fields["if"], schema)
    if not isinstance(condition, Range | Categories):
        entry.fail("A branch takes bounds, or a list of categories.")
    return Branch(condition, fields["child"].count())


def _is_partition(conditions: Sequence[Condition]) -> bool:
    if len({c.feature for c in conditions}) != 1 or sum(c.missing for c in conditions) != 1:
        return False
    spans = sorted((c.gt, c.le) for c in conditions if isinstance(c, Range) and not c.no_values)
    if spans:
        fenced = [(-math.inf, -math.inf), *spans, (math.inf, math.inf)]
        return all(below[1] == above[0] for below, above in pairwise(fenced))
    sets = [c for c in conditions if isinstance(c, Categories)]
    listed = sorted(value for c in sets if not c.negated for value in c.values)
    return [sorted(c.values) for c in sets if c.negated] == [listed]
