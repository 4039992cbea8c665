"""Conditions, schemas and records as plain data, ready for YAML or JSON."""

import math
from dataclasses import asdict
from dataclasses import fields as dataclass_fields
from typing import Any

from rulegen.model import Alert, Alerts, Condition, Feature, Range, Schema, VerdictInfo
from rulegen.model.condition import always_holds, never_holds
from rulegen.model.values import Record, Value, number_text


def condition_fields(condition: Condition) -> dict[str, Any]:
    assert not always_holds(condition), "it has no spelling: a rule leaves such a condition out"
    fields = {"feature": condition.feature, **condition.tests}
    if never_holds(condition):
        empty: dict[str, Any] = {"gt": 0, "le": 0} if isinstance(condition, Range) else {"in": []}
        return fields | empty
    if condition.missing or not condition.tests:
        fields["missing"] = condition.missing
    return fields


def feature_fields(feature: Feature) -> dict[str, Any]:
    stored = (field.name for field in dataclass_fields(feature) if field.compare)
    return _without_unset({key: getattr(feature, key) for key in stored if key != "name"})


def schema_fields(schema: Schema) -> dict[str, Any]:
    """All that `tree.json` keeps of it, but the features."""
    return _without_unset(
        {
            "label": schema.label,
            "default": schema.default,
            "benign": schema.benign,
            "classes": schema.classes,
            "label_aliases": dict(schema.label_aliases) or None,
            "binary": schema.binary,
            "missing_spellings": schema.missing_spellings,
            "decimal_comma": schema.decimal_comma,
            "where": list(map(condition_fields, schema.where)) or None,
        }
    )


def alert_fields(alert: Alerts | Alert) -> dict[str, Any]:
    return _without_unset(asdict(alert))


def verdict_fields(info: VerdictInfo) -> dict[str, Any]:
    return {key: value for key, value in asdict(info).items() if value}


def _without_unset(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None and value is not False}


def json_record(record: Record) -> dict[str, Value]:
    """A record that can be pasted into `rulegen apply`."""
    return {name: _json_value(value) for name, value in record.items()}


def _json_value(value: Value) -> Value:
    if not isinstance(value, float):
        return value
    text = number_text(value)
    if math.isinf(value):
        return text  # JSON has no infinity, and every reader takes the word
    return int(text) if text.removeprefix("-").isdigit() else value
