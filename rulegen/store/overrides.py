"""A team's own files of rules: overrides, and labels. They need not declare their features."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from rulegen.model import (
    Alerts,
    Condition,
    Feature,
    Range,
    Rule,
    RuleSet,
    Schema,
    VerdictInfo,
    with_ids,
)
from rulegen.model.evidence import carried_over
from rulegen.model.schema import FeatureType
from rulegen.model.times import FINER_UNITS
from rulegen.model.values import name_key
from rulegen.store.common_fields import literal_features, read_features
from rulegen.store.conditions import BOUNDS, LISTS, SubnetText
from rulegen.store.entry import Entry, without_collecting
from rulegen.store.rule_fields import (
    class_finder,
    read_alerts,
    read_rules,
    read_verdicts,
    written_conditions,
)
from rulegen.store.rules_file import OPTIONAL_KEYS, REQUIRED_KEYS


class Overrides:
    """The rules of several files, in order. Training reads `features`; `rules` needs its schema."""

    @without_collecting()
    def __init__(self, *paths: str | PathLike[str]) -> None:
        self._files = [_read_file(Path(path)) for path in dict.fromkeys(paths)]
        self._declared = {
            name_key(feature.name): feature
            for entry in reversed(self._entries("features"))
            for feature in read_features(entry)
        }
        self._tested: dict[str, list[dict[str, Entry]]] = {}
        names: dict[str, str] = {}
        for rules in self._entries("rules"):
            for name, tests in written_conditions(rules):
                self._tested.setdefault(names.setdefault(name_key(name), name), []).append(tests)
        self.features = tuple(map(self._feature, self._tested))
        """Each column that the rules test, with the type that they imply."""
        self.alerts: Alerts | None = None
        for entry in self._entries("alerts"):
            if self.alerts not in (None, read_alerts(entry)):
                entry.fail("An earlier file has other 'alerts'. Keep one of them.")
            self.alerts = read_alerts(entry)
        self.default = next((entry.text() for entry in self._entries("default")), None)
        """For labels: the class of a row that nothing else labels."""

    def _entries(self, key: str) -> list[Entry]:
        return [fields[key] for fields in self._files if key in fields]

    def _feature(self, name: str) -> Feature:
        implied = Feature(name, _implied_type(self._tested[name]))
        declared = self._declared.get(name_key(name), implied)
        is_dated = implied.type == "time" and declared.type == "number"
        return replace(declared, type="time") if is_dated else declared

    @without_collecting()
    def rules(self, schema: Schema | None = None) -> list[Rule]:
        """Verdicts fold into the schema's classes. Without one, they are read by `features`."""
        schema = schema or Schema("label", self.features, (), self.default or "")
        literal = {name for entry in self._entries("features") for name in literal_features(entry)}
        allowed = {found.name for name in literal if (found := schema.find(name))}
        subnet_text: dict[str, SubnetText] = dict.fromkeys(
            schema.by_name.keys() - allowed, "refused"
        )
        fold, ids = class_finder(schema), set[str]()
        return [
            replace(rule, override=True)
            for entry in self._entries("rules")
            for rule in read_rules(entry, schema, subnet_text, fold, ids)
        ]

    def applied_to(self, policy: RuleSet, features: Iterable[Feature] | None = None) -> RuleSet:
        """The policy with these overrides in place of its own.

        `features` stand for this object's, where a training table has settled them.
        """
        learned = policy.learned()
        schema = self._schema(learned, features)
        gone = {rule.verdict for rule in policy.overrides}
        gone -= {schema.default, schema.benign, *(rule.verdict for rule in learned.rules)}
        schema = replace(schema, classes=tuple(c for c in schema.classes if c not in gone))
        own = self.rules(schema)
        for entry in self._entries("default"):
            if class_finder(schema)(entry.text()) != schema.default:
                entry.warn(f"Overrides cannot change the default, which stays {schema.default!r}.")
        classes = sorted({*schema.classes, *(rule.verdict for rule in own)})
        schema = replace(schema, classes=tuple(classes))
        # A learned rule gives way if an override has taken its id.
        taken = {rule.id for rule in own}
        rest = (replace(rule, id="") if rule.id in taken else rule for rule in learned.rules)
        overridden = replace(
            policy,
            schema=schema,
            rules=with_ids([*own, *rest]),
            alerts=self.alerts or policy.alerts,
            verdict_info={**policy.verdict_info, **self._verdict_info(schema)},
        )
        return carried_over(policy, overridden)

    def _schema(self, learned: RuleSet, settled: Iterable[Feature] | None) -> Schema:
        """The policy's type for a column stands, unless a bound needs another that does no harm."""
        schema = learned.schema
        conditions = [*schema.where, *learned.conditions]
        for implied, feature in zip(self.features, settled or self.features, strict=True):
            known = schema.find(feature.name) or feature
            is_bounded = any(key in BOUNDS for tests in self._tested[implied.name] for key in tests)
            # Training has read its rows already, and a category's cannot become numbers.
            may_change = known.type == "number" or (known.type == "category" and not settled)
            in_use = (condition for condition in conditions if condition.feature == known.name)
            if (
                is_bounded
                and known.type != implied.type
                and may_change
                and all(map(_suits_times, in_use))
            ):
                known = Feature(known.name, implied.type, known.source)
            schema = schema.with_features([known])
        return schema

    def _verdict_info(self, schema: Schema) -> dict[str, VerdictInfo]:
        """Of two files that describe one verdict, the first counts, as with their rules."""
        fold = class_finder(schema)
        files = (
            read_verdicts(entry, fold, schema.classes)
            for entry in reversed(self._entries("verdicts"))
        )
        return {verdict: info for file in files for verdict, info in file.items()}


def _suits_times(condition: Condition) -> bool:
    """Whether it means the same once its cells read as times, of which large ones are divided."""
    return isinstance(condition, Range) and all(
        b.value < FINER_UNITS[0][0] for b in condition.bounds
    )


def _read_file(path: Path) -> dict[str, Entry]:
    document = Entry.of_yaml(path)
    fields = document.fields([], [*REQUIRED_KEYS, *OPTIONAL_KEYS])
    if fields.keys().isdisjoint(("rules", "alerts", "verdicts", "default")):
        document.fail("The file needs the key 'rules'.")
    if "where" in fields:
        fields["where"].fail("Only a policy has 'where'. Add its conditions to each rule here.")
    return fields


def _implied_type(conditions: Iterable[Mapping[str, Entry]]) -> FeatureType:
    """A time if a date bounds it; a number if it is bounded, or is only listed as plain numbers."""
    tests = [
        (key, test) for fields in conditions for key, test in fields.items() if key != "missing"
    ]
    if bounds := [test for key, test in tests if key in BOUNDS]:
        return "time" if any(bound.date() is not None for bound in bounds) else "number"
    numeric = (key in LISTS and test.lists_plain_numbers() for key, test in tests)
    return "number" if tests and all(numeric) else "category"
