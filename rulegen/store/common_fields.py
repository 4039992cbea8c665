"""What `rules.yaml` and `tree.json` spell alike: the format and the schema."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from rulegen.model import Feature, Schema
from rulegen.model.condition import always_holds
from rulegen.model.schema import FeatureType
from rulegen.model.values import FALSE_SPELLINGS, MISSING_SPELLINGS, TRUE_SPELLINGS, name_key
from rulegen.store.conditions import read_condition
from rulegen.store.entry import Entry

SCHEMA_KEYS = (
    *("label", "benign", "classes", "label_aliases", "binary"),
    *("missing_spellings", "decimal_comma", "where", "logsource", "date", "missing_seen"),
)
FEATURE_KEYS = ("source", "whole", "hex", "stand_in", "booleans", "literal")


def read_format(document: Entry, known: Sequence[str]) -> str:
    """Comes before any other check, as a later format may well have keys that this one lacks."""
    found = document.mapping().get("format")
    if found is None:
        document.fail(f"This is not a rulegen model: it lacks `format: {known[-1]}`.")
    if found.text() not in known:
        found.fail(
            f"The format is {found.text()!r}, and this rulegen reads {' and '.join(known)} here. "
            "If a later rulegen wrote the file, upgrade."
        )
    return found.text()


def read_schema(fields: Mapping[str, Entry], dated: Collection[str] = ()) -> Schema:
    """`dated` has the `name_key` of each feature that a date bounds, which makes it a time."""
    features = (
        replace(f, type="time") if f.type == "number" and name_key(f.name) in dated else f
        for f in read_features(fields["features"])
    )
    if "date" in fields and fields["date"].date() is None:
        fields["date"].fail("'date' must be a day, such as 2026-03-01.")
    default = fields["default"].text()
    aliases = fields["label_aliases"].mapping() if "label_aliases" in fields else {}
    spellings = fields.get("missing_spellings")
    schema = Schema(
        label=fields["label"].text() if "label" in fields else "label",
        features=tuple(features),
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
        missing_seen=fields["missing_seen"].texts() if "missing_seen" in fields else None,
        logsource=fields["logsource"].text() if "logsource" in fields else None,
        date=fields["date"].text()[:10] if "date" in fields else None,
    )
    where = (
        (read_condition(item, schema) for item in fields["where"].items())
        if "where" in fields
        else ()
    )
    return replace(schema, where=tuple(c for c in where if not always_holds(c)))


def literal_features(entry: Entry) -> list[str]:
    """Those whose cells hold text such as 10.0.0.0/8, so that `in` may list it."""
    flags = {name: item.mapping().get("literal") for name, item in entry.mapping().items()}
    return [name for name, flag in flags.items() if flag and flag.flag()]


def read_features(entry: Entry) -> tuple[Feature, ...]:
    return tuple(_read_feature(name, feature) for name, feature in entry.mapping().items())


def _read_feature(name: str, entry: Entry) -> Feature:
    fields = entry.fields(["type"], FEATURE_KEYS)
    kind: FeatureType = fields["type"].choice(get_args(FeatureType))
    is_number = kind != "category"
    feature = Feature(
        name,
        kind,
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
