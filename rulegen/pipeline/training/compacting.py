"""Compact rules, fitted to the rows as the tree weighed them."""

from rulegen.compact import compact
from rulegen.learn import Inputs, Learned
from rulegen.learn.captures.census import Census
from rulegen.learn.captures.variations import with_rows
from rulegen.learn.data.preparing import class_weighted
from rulegen.model import RuleSet
from rulegen.numerics.threads import OnePart
from rulegen.pipeline.training.proving import proved_rules
from rulegen.pipeline.training.settings import Settings
from rulegen.progress import step


def compacted(
    learned: Learned, standalone: RuleSet | None, inputs: Inputs, settings: Settings
) -> RuleSet:
    exact = proved_rules(learned.tree, "ordered", standalone)
    step("Compacting the rules")
    rows, pruner = inputs.training, learned.pruner
    if learned.weighs_captures and pruner:
        rows = with_rows(pruner.rows, pruner.variations)
    elif learned.weighs_captures:
        rows = Census.of(inputs.schema, rows).weighed(rows)
    dataset = class_weighted(OnePart.content(rows), settings.learning.class_weight)
    return compact(exact, dataset, settings.run.max_conditions, settings.learning.seed)
