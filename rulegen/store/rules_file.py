"""Reading `rules.yaml`."""

from collections.abc import Mapping
from dataclasses import fields as dataclass_fields
from dataclasses import replace
from pathlib import Path
from typing import get_args

from rulegen.model import Form, RuleCounts, RuleSet, Schema, Standing, Tally, WorstCapture, with_ids
from rulegen.model.evidence import first_format_bases, with_all_counts, with_lasting_counts
from rulegen.model.formats import RULES, RULES_FORMATS
from rulegen.model.labels import known_benign, label_key
from rulegen.model.ruleset import TALLIES
from rulegen.model.values import name_key
from rulegen.store.common_fields import SCHEMA_KEYS, literal_features, read_format, read_schema
from rulegen.store.conditions import BOUNDS, SubnetText
from rulegen.store.entry import Entry, without_collecting
from rulegen.store.rule_fields import (
    class_finder,
    read_alerts,
    read_rules,
    read_verdicts,
    written_conditions,
)

REQUIRED_KEYS = ("format", "default", "features", "rules")
OPTIONAL_KEYS = (
    *SCHEMA_KEYS,
    *("alerts", "verdicts", "form", "standing", "agreement", "fingerprint", "counts"),
)


@without_collecting()
def load_rules(path: str | Path) -> RuleSet:
    path = Path(path)
    document = Entry.of_yaml(path / RULES if path.is_dir() else path)
    # What the second format refuses or folds is a warning in the first, whose verdicts must last.
    is_first = read_format(document, RULES_FORMATS) == RULES_FORMATS[0]
    fields = document.fields(REQUIRED_KEYS, OPTIONAL_KEYS)
    schema = read_schema(fields, _dated(fields))
    schema = replace(schema, benign=schema.benign or _benign_by_name(schema))
    checked = schema.by_name.keys() - set(literal_features(fields["features"]))
    subnet_text: dict[str, SubnetText] = dict.fromkeys(checked, "warned" if is_first else "refused")
    fold = str if is_first else class_finder(schema)
    rules = with_ids(read_rules(fields["rules"], schema, subnet_text, fold, set()))
    classes = {*schema.classes, schema.default, *(rule.verdict for rule in rules)}
    schema = replace(schema, classes=tuple(sorted(classes)), benign=None)
    benign = (
        fields["benign"].choice(schema.classes) if "benign" in fields else _benign_by_name(schema)
    )
    schema = replace(schema, benign=benign)
    form: Form = fields["form"].choice(get_args(Form)) if "form" in fields else "ordered"
    info = read_verdicts(fields["verdicts"], fold, classes) if "verdicts" in fields else {}
    policy = RuleSet(
        schema,
        rules,
        form,
        alerts=read_alerts(fields["alerts"]) if "alerts" in fields else None,
        verdict_info=info,
    )
    _warn_of_unfolded(policy, fields["rules"], every_rule=is_first)
    return _with_claims(policy, fields)


def _dated(fields: Mapping[str, Entry]) -> set[str]:
    where = [item.mapping() for item in fields["where"].items()] if "where" in fields else []
    conditions = [(tests["feature"].text(), tests) for tests in where if "feature" in tests]
    return {
        name_key(name)
        for name, tests in (*conditions, *written_conditions(fields["rules"]))
        if any(key in tests and tests[key].date() is not None for key in BOUNDS)
    }


def _benign_by_name(schema: Schema) -> str | None:
    """The class that `train` would take for benign; the default, if several are so named."""
    by_key: dict[str, str] = {}
    for name in (schema.default, *schema.classes):
        by_key.setdefault(label_key(name), name)
    return next((by_key[key] for key in known_benign(schema.label, by_key)), None)


def _warn_of_unfolded(policy: RuleSet, rules: Entry, every_rule: bool) -> None:
    """Of each verdict that stands apart from a class which labels would fold it into."""
    fold = class_finder(replace(policy.schema, classes=(), label_aliases=()))
    first_rule = {rule.verdict: at for at, rule in reversed(list(enumerate(policy.rules)))}
    for verdict in dict.fromkeys(rule.verdict for rule in (*policy.learned().rules, *policy.rules)):
        at = first_rule[verdict]
        if (folded := fold(verdict)) != verdict and (every_rule or policy.rules[at].override):
            rules.items()[at].warn(
                f"The verdict {verdict!r} is not the class {folded!r}, and counts as another. "
                f"If they are one, write {folded!r}."
            )


def _with_claims(policy: RuleSet, fields: Mapping[str, Entry]) -> RuleSet:
    """The proof ends with any edit, and a rule's counts with one that may change its rows."""
    if "fingerprint" not in fields:
        return policy
    as_written = fields["fingerprint"].text() == policy.fingerprint
    standing: Standing = "unproved" if as_written else "edited"
    if as_written and "standing" in fields:
        standing = fields["standing"].choice(get_args(Standing))
    agreement = fields["agreement"].number() if as_written and "agreement" in fields else None
    policy = replace(policy, standing=standing, agreement=agreement)
    if "counts" not in fields:
        return policy
    counts = fields["counts"].fields([], [*TALLIES, "worst_captures", "before_allow_list", "basis"])
    tallies = {name: _read_tally(counts[name]) for name in TALLIES if name in counts}
    worst = counts["worst_captures"].mapping() if "worst_captures" in counts else {}
    narrowed = counts["before_allow_list"].texts() if "before_allow_list" in counts else ()
    counted = replace(
        policy.with_tallies(tallies),
        worst_captures={rule_id: _read_worst(entry) for rule_id, entry in worst.items()},
        before_allow_list=frozenset(narrowed),
    )
    basis = counts["basis"].mapping() if "basis" in counts else {}
    bases = {rule_id: entry.text() for rule_id, entry in basis.items()}
    if not as_written:
        return with_lasting_counts(policy, counted, bases or first_format_bases(counted))
    old_ids = list(bases) or [key for tally in list(tallies.values())[:1] for key in tally.rules]
    if len(old_ids) != len(policy.rules):
        fields["counts"].fail(
            "There must be counts for each rule. Restore them, or delete 'counts'."
        )
    return with_all_counts(policy, counted, old_ids)


def _read_tally(entry: Entry) -> Tally:
    fields = entry.fields(["rows", "rules", "confusion", "missing", "categories"], ["benign_rows"])
    names = [field.name for field in dataclass_fields(RuleCounts)]
    per_rule = {
        rule_id: RuleCounts(**_counts(counts.fields(names)))
        for rule_id, counts in fields["rules"].mapping().items()
    }
    confusion, categories = fields["confusion"].mapping(), fields["categories"].mapping()
    return Tally(
        rows=fields["rows"].count(),
        rules=per_rule,
        confusion={label: _counts(verdicts.mapping()) for label, verdicts in confusion.items()},
        missing=_counts(fields["missing"].mapping()),
        categories={name: frozenset(values.texts()) for name, values in categories.items()},
        benign_rows=fields["benign_rows"].count() if "benign_rows" in fields else None,
    )


def _read_worst(entry: Entry) -> WorstCapture:
    fields = entry.fields(["capture", "flagged", "benign_rows"])
    return WorstCapture(fields.pop("capture").text(), **_counts(fields))


def _counts(entries: Mapping[str, Entry]) -> dict[str, int]:
    return {name: entry.count() for name, entry in entries.items()}
