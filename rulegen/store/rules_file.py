"""Reading `rules.yaml`, and a team's overrides, which are spelt the same way."""

from collections.abc import Mapping
from dataclasses import fields as dataclass_fields
from dataclasses import replace
from pathlib import Path
from typing import get_args

from rulegen.model import (
    Feature,
    Form,
    Rule,
    RuleCounts,
    RuleSet,
    Schema,
    Standing,
    Tally,
    with_ids,
)
from rulegen.model.condition import always_holds
from rulegen.model.formats import RULES, RULES_FORMAT
from rulegen.model.labels import known_benign, label_key
from rulegen.store.common_fields import (
    CONDITION_KEYS,
    SCHEMA_KEYS,
    TESTS_BY_TYPE,
    check_format,
    read_condition,
    read_features,
    read_schema,
)
from rulegen.store.entry import Entry

REQUIRED_KEYS = ("format", "default", "features", "rules")
OPTIONAL_KEYS = (*SCHEMA_KEYS, "form", "standing", "agreement", "fingerprint", "counts")
RULE_KEYS = ("id", "name", "note", "override")


def load_rules(path: str | Path) -> RuleSet:
    path = Path(path)
    document = Entry.of_yaml(path / RULES if path.is_dir() else path)
    check_format(document, RULES_FORMAT)
    fields = document.fields(REQUIRED_KEYS, OPTIONAL_KEYS)
    schema = read_schema(fields)
    rules = with_ids(_read_rules(fields["rules"], schema))
    classes = {*schema.classes, schema.default, *(rule.verdict for rule in rules)}
    form: Form = fields["form"].choice(get_args(Form)) if "form" in fields else "ordered"
    schema = replace(schema, classes=tuple(sorted(classes)))
    if "benign" in fields:
        fields["benign"].choice(schema.classes)
    policy = RuleSet(replace(schema, benign=schema.benign or _benign_by_name(schema)), rules, form)
    return _with_claims(policy, fields)


def _benign_by_name(schema: Schema) -> str | None:
    """The class that `train` would take for benign; the default, if several are so named."""
    by_key = {label_key(name): name for name in (schema.default, *schema.classes)}
    return next((by_key[key] for key in known_benign(schema.label, by_key)), None)


class Overrides:
    """A team's own rules. Training reads their `features`; `rules` then needs its schema."""

    def __init__(self, path: Path) -> None:
        fields = Entry.of_yaml(path).fields(["rules"], [*REQUIRED_KEYS, *OPTIONAL_KEYS])
        self._rules = fields["rules"]
        declared = read_features(fields["features"]) if "features" in fields else ()
        by_name = {feature.name: feature for feature in declared}
        self.features = tuple(
            by_name.get(feature.name, feature) for feature in _implied_features(self._rules)
        )

    def rules(self, schema: Schema) -> list[Rule]:
        return [replace(rule, override=True) for rule in _read_rules(self._rules, schema)]


def _implied_features(rules: Entry) -> list[Feature]:
    """Each feature that the rules name: a number if any of them bounds it, else a category."""
    is_number: dict[str, bool] = {}
    for rule in rules.items():
        for condition in rule.fields(["if", "then"], RULE_KEYS)["if"].items():
            fields = condition.fields(["feature"], CONDITION_KEYS)
            name = fields["feature"].text()
            bounded = any(key in fields for key in TESTS_BY_TYPE["number"])
            is_number[name] = is_number.get(name, False) or bounded
    return [Feature(name, "number" if number else "category") for name, number in is_number.items()]


def _read_rules(entry: Entry, schema: Schema) -> list[Rule]:
    rules, ids = [], set()
    for item in entry.items():
        rule = _read_rule(item, schema)
        if rule.id and rule.id in ids:
            item.fail(f"The id {rule.id!r} is repeated. Give each rule its own.")
        ids.add(rule.id)
        rules.append(rule)
    return rules


def _read_rule(entry: Entry, schema: Schema) -> Rule:
    fields = entry.fields(["if", "then"], RULE_KEYS)
    conditions = {}
    for item in fields["if"].items():
        condition = read_condition(item, schema)
        if condition.feature in conditions:
            item.fail(f"{condition.feature!r} is in this rule twice. Join the two conditions.")
        conditions[condition.feature] = condition
    return Rule(
        conditions=tuple(c for c in conditions.values() if not always_holds(c)),
        verdict=fields["then"].text(),
        id=fields["id"].text() if "id" in fields else "",
        name=fields["name"].text() if "name" in fields else None,
        note=fields["note"].text() if "note" in fields else None,
        override="override" in fields and fields["override"].flag(),
    )


def _with_claims(policy: RuleSet, fields: Mapping[str, Entry]) -> RuleSet:
    """The proof and the counts belong to the rules that were written, and end with any edit."""
    if "fingerprint" not in fields:
        return policy
    if fields["fingerprint"].text() != policy.fingerprint:
        return replace(policy, standing="edited")
    counts = fields["counts"].fields([], ["training", "held_out"]) if "counts" in fields else {}
    tallies = {name: _read_tally(entry, policy) for name, entry in counts.items()}
    standing: Standing = "unproved"
    if "standing" in fields:
        standing = fields["standing"].choice(get_args(Standing))
    return replace(
        policy,
        standing=standing,
        agreement=fields["agreement"].number() if "agreement" in fields else None,
        training=tallies.get("training"),
        held_out=tallies.get("held_out"),
    )


def _read_tally(entry: Entry, policy: RuleSet) -> Tally:
    fields = entry.fields(["rows", "rules", "confusion", "missing", "categories"])
    names = [field.name for field in dataclass_fields(RuleCounts)]
    per_rule = [
        RuleCounts(**_counts(counts.fields(names))) for counts in fields["rules"].mapping().values()
    ]
    if len(per_rule) != len(policy.rules):
        fields["rules"].fail(
            "There must be counts for each rule. Restore them, or delete 'counts'."
        )
    confusion, categories = fields["confusion"].mapping(), fields["categories"].mapping()
    return Tally(
        rows=fields["rows"].count(),
        # By position, so that a rule whose id was changed keeps its counts.
        rules={rule.id: counts for rule, counts in zip(policy.rules, per_rule, strict=True)},
        confusion={label: _counts(verdicts.mapping()) for label, verdicts in confusion.items()},
        missing=_counts(fields["missing"].mapping()),
        categories={name: frozenset(values.texts()) for name, values in categories.items()},
    )


def _counts(entries: Mapping[str, Entry]) -> dict[str, int]:
    return {name: entry.count() for name, entry in entries.items()}
