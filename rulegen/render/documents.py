"""Models as plain data, spelt as `rules.yaml` and `tree.json` spell them."""

from dataclasses import asdict
from typing import Any

from rulegen.model import Condition, Feature, Range, Schema
from rulegen.model.condition import always_holds, never_holds


def condition_fields(condition: Condition) -> dict[str, Any]:
    assert not always_holds(condition), "it has no spelling: a rule leaves such a condition out"
    fields = {"feature": condition.feature, **condition.tests}
    if never_holds(condition):
        return fields | ({"gt": 0, "le": 0} if isinstance(condition, Range) else {"in": []})
    if condition.missing or not condition.tests:
        fields["missing"] = condition.missing
    return fields


def feature_fields(feature: Feature) -> dict[str, Any]:
    return _those_set({key: value for key, value in asdict(feature).items() if key != "name"})


def schema_fields(schema: Schema) -> dict[str, Any]:
    """All but the features."""
    return _those_set(
        {
            "label": schema.label,
            "default": schema.default,
            "benign": schema.benign,
            "classes": schema.classes,
            "label_aliases": dict(schema.label_aliases) or None,
            "binary": schema.binary,
            "missing_spellings": schema.missing_spellings,
            "decimal_comma": schema.decimal_comma,
        }
    )


def _those_set(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None and value is not False}
