"""What `rules.yaml` and `tree.json` spell alike: the format, the schema and a condition."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rulegen.errors import suggestion
from rulegen.model import Categories, Condition, Feature, Range, Schema
from rulegen.model.values import FALSE_SPELLINGS, MISSING_SPELLINGS, TRUE_SPELLINGS
from rulegen.store.entry import Entry

SCHEMA_KEYS = (
    *("label", "benign", "classes", "label_aliases", "binary"),
    *("missing_spellings", "decimal_comma"),
)
FEATURE_KEYS = ("source", "whole", "hex", "stand_in", "booleans")
TESTS_BY_TYPE = {"number": ("gt", "le"), "category": ("in", "not_in")}
CONDITION_KEYS = (*TESTS_BY_TYPE["number"], *TESTS_BY_TYPE["category"], "missing")


def check_format(document: Entry, expected: str) -> None:
    """Comes before any other check, as a later format may well have keys that this one lacks."""
    found = document.mapping().get("format")
    if found is None:
        document.fail(f"This is not a rulegen model: it lacks `format: {expected}`.")
    if found.text() != expected:
        found.fail(
            f"The format is {found.text()!r}, and this rulegen reads {expected!r} here. "
            "If a later rulegen wrote the file, upgrade."
        )


def read_schema(fields: Mapping[str, Entry]) -> Schema:
    default = fields["default"].text()
    aliases = fields["label_aliases"].mapping() if "label_aliases" in fields else {}
    spellings = fields.get("missing_spellings")
    return Schema(
        label=fields["label"].text() if "label" in fields else "label",
        features=read_features(fields["features"]),
        classes=fields["classes"].texts() if "classes" in fields else (default,),
        default=default,
        benign=fields["benign"].text() if "benign" in fields else None,
        label_aliases=tuple((label, entry.text()) for label, entry in aliases.items()),
        binary="binary" in fields and fields["binary"].flag(),
        # An absent value reads as empty text, so that spelling cannot be taken off the list.
        missing_spellings=(
            tuple(dict.fromkeys(("", *spellings.texts()))) if spellings else MISSING_SPELLINGS
        ),
        decimal_comma="decimal_comma" in fields and fields["decimal_comma"].flag(),
    )


def read_features(entry: Entry) -> tuple[Feature, ...]:
    return tuple(_read_feature(name, feature) for name, feature in entry.mapping().items())


def _read_feature(name: str, entry: Entry) -> Feature:
    fields = entry.fields(["type"], FEATURE_KEYS)
    is_number = fields["type"].choice(TESTS_BY_TYPE) == "number"
    feature = Feature(
        name,
        "number" if is_number else "category",
        source=fields["source"].text() if "source" in fields else None,
        whole="whole" in fields and fields["whole"].flag(),
        hex="hex" in fields and fields["hex"].flag(),
    )
    if stand_in := fields.get("stand_in"):
        feature = replace(feature, stand_in=stand_in.number() if is_number else stand_in.text())
    if booleans := fields.get("booleans"):
        if is_number or len(booleans.items()) != 2:
            booleans.fail("'booleans' lists a category's spellings of false and true: [F, T].")
        false, true = booleans.items()
        spelt = (false.choice(FALSE_SPELLINGS), true.choice(TRUE_SPELLINGS))
        feature = replace(feature, booleans=spelt)
    return feature


def read_condition(entry: Entry, schema: Schema) -> Condition:
    fields = entry.fields(["feature"], CONDITION_KEYS)
    name = fields.pop("feature").text()
    if name not in schema.by_name:
        hint = suggestion(name, schema.by_name) or " List it under 'features'."
        entry.fail(f"Unknown feature {name!r}.{hint}")
    if not fields:
        entry.fail(f"The condition on {name!r} tests nothing. Add {' or '.join(CONDITION_KEYS)}.")
    feature = schema.by_name[name]
    missing = "missing" in fields and fields.pop("missing").flag()
    for key, test in fields.items():
        if key not in TESTS_BY_TYPE[feature.type]:
            fitting = " and ".join(TESTS_BY_TYPE[feature.type])
            test.fail(f"{name!r} is a {feature.type}, which takes {fitting}, not {key}.")

    kind: Any = Range if feature.type == "number" else Categories
    if not fields:
        is_missing: Condition = kind.only_missing(name)
        return is_missing if missing else is_missing.complement()[0]
    if kind is Range:
        gt = fields["gt"].number() if "gt" in fields else -math.inf
        le = fields["le"].number() if "le" in fields else math.inf
        return Range(feature=name, gt=gt, le=le, missing=missing)
    if len(fields) > 1:
        entry.fail("A condition takes either in or not_in. Remove one.")
    [(key, listed)] = fields.items()
    values = frozenset(_read_category(item, feature, schema) for item in listed.items())
    return Categories(feature=name, values=values, negated=key == "not_in", missing=missing)


def _read_category(entry: Entry, feature: Feature, schema: Schema) -> str:
    """Refuse a category that no cell can read as, since the exports would disagree on it."""
    text = entry.text()
    read_as = schema.category(feature, text)
    if read_as is None:
        entry.fail(f"{text!r} is a spelling of missing, not a category. Use `missing: true`.")
    if read_as != text:
        entry.fail(f"A cell that holds {text!r} reads as {read_as!r}. Write that instead.")
    return text
