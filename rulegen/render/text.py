"""`rules.txt` and the indented tree: a model as an auditor reads it."""

from collections.abc import Iterable, Iterator
from typing import Any

from rulegen.model import Condition, Model, Range, RuleSet, Tree
from rulegen.render.environment import fill
from rulegen.render.options import ExportOptions
from rulegen.render.outline import Row, outline
from rulegen.render.wording import Wording, bounds, claim


def render_text(ruleset: RuleSet, options: ExportOptions) -> str:
    wording = Wording(ruleset.schema, options.field_map)
    conditions = (condition for rule in ruleset.rules for condition in rule.conditions)
    tallies = {"training": ruleset.training, "held out": ruleset.held_out}
    return fill(
        "rules.txt.j2",
        policy=ruleset,
        claim=claim(ruleset),
        tallies={name: tally for name, tally in tallies.items() if tally is not None},
        **_notes(ruleset, conditions, wording),
    )


def render_text_tree(tree: Tree, options: ExportOptions) -> str:
    wording = Wording(tree.schema, options.field_map)
    conditions = (branch.condition for node in tree.nodes for branch in node.branches)
    root, *rows = outline(tree, wording)
    return fill(
        "tree.txt.j2",
        tree=tree,
        root=root,
        rows=_indented(rows),
        **_notes(tree, conditions, wording),
    )


def _notes(model: Model, conditions: Iterable[Condition], wording: Wording) -> dict[str, Any]:
    """What the wording leaves unsaid on each line, to be said once."""
    return {
        "wording": wording,
        "tested": model.used_features,
        "stand_ins": [feature for feature in model.used_features if feature.stand_in is not None],
        "equalities": {
            f"{wording.name(condition.feature)} = {whole}, which runs as "
            + bounds(wording.name(condition.feature), condition): None
            for condition in conditions
            if isinstance(condition, Range)
            and (whole := wording.single_whole(condition)) is not None
        },
    }


def _indented(rows: Iterable[Row]) -> Iterator[tuple[str, Row]]:
    guides: list[str] = []
    for row in rows:
        del guides[row.depth - 1 :]
        yield "".join(guides) + ("`-- " if row.last else "|-- "), row
        guides.append("    " if row.last else "|   ")
