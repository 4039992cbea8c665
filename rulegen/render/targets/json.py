"""`tree.json` and `summary.json`."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from rulegen.model import Node, Tree
from rulegen.model.documents import condition_fields, feature_fields, schema_fields
from rulegen.model.formats import TREE_FORMATS
from rulegen.render.environment import fill

_dump = partial(json.dumps, ensure_ascii=False, allow_nan=False)


def render_tree_json(tree: Tree) -> str:
    return fill(
        "tree.json.j2",
        settings={"format": TREE_FORMATS[bool(tree.schema.where)], **schema_fields(tree.schema)},
        features={feature.name: feature_fields(feature) for feature in tree.schema.features},
        nodes=[_node_fields(node) for node in tree.nodes],
        dump=_dump,
    )


def render_summary(summary: Mapping[str, Any]) -> str:
    return fill("summary.json.j2", summary=summary, dump=_dump)


def _node_fields(node: Node) -> dict[str, Any]:
    fields: dict[str, Any] = {"verdict": node.verdict, "counts": node.counts}
    if node.branches:
        fields["branches"] = [
            {"if": condition_fields(branch.condition), "child": branch.child}
            for branch in node.branches
        ]
    return fields
