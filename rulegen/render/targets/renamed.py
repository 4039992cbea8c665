"""`rules.yaml` under the field names that production uses."""

from dataclasses import replace

from rulegen.model import Rule, RuleSet, Tally
from rulegen.render.options import ExportOptions
from rulegen.render.targets.yaml import render_yaml


def render_renamed_yaml(ruleset: RuleSet, options: ExportOptions) -> str:
    if not options.field_map:
        return render_yaml(ruleset)
    # Names are part of a fingerprint, so this file has its own. Tie it to the one that was signed.
    origin = f"# Fields renamed from the policy with the fingerprint {ruleset.fingerprint}.\n"
    return origin + render_yaml(_renamed(ruleset, options))


def _renamed(ruleset: RuleSet, options: ExportOptions) -> RuleSet:
    names = {feature.name: options.field_name(feature) for feature in ruleset.schema.features}

    def rule(old: Rule) -> Rule:
        conditions = tuple(replace(c, feature=names[c.feature]) for c in old.conditions)
        return replace(old, conditions=conditions)

    def tally(old: Tally | None) -> Tally | None:
        return old and replace(
            old,
            missing={names.get(name, name): count for name, count in old.missing.items()},
            categories={names.get(name, name): seen for name, seen in old.categories.items()},
        )

    features = tuple(
        replace(old, name=names[old.name], source=None) if old.name in options.field_map else old
        for old in ruleset.schema.features
    )
    return replace(
        ruleset,
        schema=replace(ruleset.schema, features=features),
        rules=tuple(map(rule, ruleset.rules)),
        training=tally(ruleset.training),
        held_out=tally(ruleset.held_out),
    )
