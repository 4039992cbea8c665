"""`rules.yaml` under the field names that production uses."""

from dataclasses import replace

from rulegen.model import Alerts, Condition, Rule, RuleSet, Tally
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

    def column(name: str) -> str:
        return options.field_map.get(name, name)

    def renamed(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return tuple(replace(c, feature=names[c.feature]) for c in conditions)

    def rule(old: Rule) -> Rule:
        alert = old.alert and replace(
            old.alert,
            by=old.alert.by and tuple(map(column, old.alert.by)),
            distinct=old.alert.distinct and column(old.alert.distinct),
        )
        return replace(old, conditions=renamed(old.conditions), alert=alert)

    def tally(old: Tally) -> Tally:
        return replace(
            old,
            missing={names.get(name, name): count for name, count in old.missing.items()},
            categories={names.get(name, name): seen for name, seen in old.categories.items()},
        )

    features = tuple(
        replace(old, name=names[old.name], source=None) if old.name in options.field_map else old
        for old in ruleset.schema.features
    )
    alerts = ruleset.alerts
    return replace(
        ruleset.with_tallies({name: tally(old) for name, old in ruleset.tallies.items()}),
        schema=replace(ruleset.schema, features=features, where=renamed(ruleset.schema.where)),
        alerts=alerts and Alerts(column(alerts.time), tuple(map(column, alerts.by)), alerts.every),
        rules=tuple(map(rule, ruleset.rules)),
    )
