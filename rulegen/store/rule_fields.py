"""What a policy and a team's own files spell alike: rules, `alerts` and `verdicts`."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import get_args

from rulegen.errors import suggestion
from rulegen.model import Alert, Alerts, Rule, Schema, VerdictInfo
from rulegen.model.alerts import Level
from rulegen.model.condition import always_holds
from rulegen.model.labels import label_key, says_benign
from rulegen.store.conditions import CONDITION_KEYS, SubnetText, read_condition
from rulegen.store.entry import Entry

RULE_KEYS = ("id", "name", "note", "override", "alert")
ALERTS_KEYS = ("time", "by", "every")
ALERT_KEYS = ("at_least", "distinct", "by", "every")
VERDICT_KEYS = ("tags", "level", "author", "references", "description")

Fold = Callable[[str], str]


def class_finder(schema: Schema) -> Fold:
    """Folds verdicts as labels are folded, so that `Benign` and `allow` are `benign`."""
    classes = (schema.default, *schema.classes)
    by_key = {label_key(label): name for label, name in schema.label_aliases}
    by_key |= {label_key(name): name for name in reversed(classes)}

    def fold(verdict: str) -> str:
        if verdict in classes:
            return verdict
        if (key := label_key(verdict)) not in by_key and says_benign(verdict):
            return schema.benign or by_key.setdefault(key, verdict)
        return by_key.setdefault(key, verdict)

    return fold


def written_conditions(rules: Entry) -> Iterator[tuple[str, dict[str, Entry]]]:
    """The feature and the tests of each condition, before there is a schema to read them by."""
    for rule in rules.items():
        for condition in rule.fields(["if", "then"], RULE_KEYS)["if"].items():
            fields = condition.fields(["feature"], CONDITION_KEYS)
            yield fields.pop("feature").text(), fields


def read_rules(
    entry: Entry, schema: Schema, subnet_text: Mapping[str, SubnetText], fold: Fold, ids: set[str]
) -> list[Rule]:
    """`ids` are those already taken, and it adds to them."""
    rules = []
    for item in entry.items():
        rule = _read_rule(item, schema, subnet_text, fold)
        if rule.id and rule.id in ids:
            item.fail(f"The id {rule.id!r} is repeated. Give each rule its own.")
        ids.add(rule.id)
        rules.append(rule)
    return rules


def _read_rule(
    entry: Entry, schema: Schema, subnet_text: Mapping[str, SubnetText], fold: Fold
) -> Rule:
    fields = entry.fields(["if", "then"], RULE_KEYS)
    conditions = {}
    for item in fields["if"].items():
        condition = read_condition(item, schema, subnet_text)
        if condition.feature in conditions:
            item.fail(f"{condition.feature!r} is in this rule twice. Join the two conditions.")
        conditions[condition.feature] = condition
    return Rule(
        conditions=tuple(c for c in conditions.values() if not always_holds(c)),
        verdict=fold(fields["then"].text()),
        id=fields["id"].text() if "id" in fields else "",
        name=fields["name"].text() if "name" in fields else None,
        note=fields["note"].text() if "note" in fields else None,
        override="override" in fields and fields["override"].flag(),
        alert=_read_alert(fields["alert"]) if "alert" in fields else None,
    )


def read_alerts(entry: Entry) -> Alerts:
    fields = entry.fields(ALERTS_KEYS)
    return Alerts(fields["time"].text(), _columns(fields["by"]), fields["every"].count(least=1))


def _read_alert(entry: Entry) -> Alert | None:
    fields = entry.fields([], ALERT_KEYS)
    alert = Alert(
        at_least=fields["at_least"].count(least=1) if "at_least" in fields else None,
        distinct=fields["distinct"].text() if "distinct" in fields else None,
        by=_columns(fields["by"]) if "by" in fields else None,
        every=fields["every"].count(least=1) if "every" in fields else None,
    )
    return alert if fields else None


def _columns(entry: Entry) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry.texts()))


def read_verdicts(entry: Entry, fold: Fold, classes: Collection[str]) -> dict[str, VerdictInfo]:
    found: dict[str, VerdictInfo] = {}
    for verdict, item in entry.mapping().items():
        if fold(verdict) in found:
            item.fail(f"The verdict {fold(verdict)!r} is here twice. Join the two.")
        if fold(verdict) not in classes:
            item.warn(f"The policy has no verdict {verdict!r}.{suggestion(verdict, classes)}")
        fields = item.fields([], VERDICT_KEYS)
        found[fold(verdict)] = VerdictInfo(
            tags=fields["tags"].texts() if "tags" in fields else (),
            level=fields["level"].choice(get_args(Level)) if "level" in fields else None,
            author=fields["author"].text() or None if "author" in fields else None,
            references=fields["references"].texts() if "references" in fields else (),
            description=fields["description"].text() or None if "description" in fields else None,
        )
    return found
