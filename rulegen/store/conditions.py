"""Reading a condition, which policies, trees, overrides and labels all spell alike."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, get_args

from rulegen.errors import suggestion
from rulegen.model import (
    Categories,
    Condition,
    Feature,
    NumberSet,
    Range,
    Schema,
    Subnets,
    Suffixes,
)
from rulegen.model.condition import Bound, BoundKey
from rulegen.model.condition.addresses import is_subnet, subnet
from rulegen.model.times import FINER_UNITS
from rulegen.model.values import PADDING
from rulegen.store.entry import Entry

BOUNDS: tuple[BoundKey, ...] = get_args(BoundKey)
LISTS = ("in", "not_in")
PATTERNS = ("cidr", "not_cidr", "endswith", "not_endswith")
CONDITION_KEYS = (*BOUNDS, *LISTS, *PATTERNS, "missing")
_TESTS_BY_TYPE = {"number": (*BOUNDS, *LISTS), "time": BOUNDS, "category": (*LISTS, *PATTERNS)}

SubnetText = Literal["refused", "warned", "allowed"]
"""What to do with `in: [10.0.0.0/8]`, which matches that text and no address."""


def read_condition(
    entry: Entry, schema: Schema, subnet_text: Mapping[str, SubnetText] | None = None
) -> Condition:
    """`subnet_text` is by feature, and one that it leaves out allows it."""
    fields = entry.fields(["feature"], CONDITION_KEYS)
    written = fields.pop("feature").text()
    if (feature := schema.find(written)) is None:
        hint = suggestion(written, schema.by_name) or " List it under 'features'."
        entry.fail(f"Unknown feature {written!r}.{hint}")
    name, fitting = feature.name, _TESTS_BY_TYPE[feature.type]
    if not fields:
        entry.fail(f"The condition on {name!r} tests nothing. Add {', '.join(fitting)} or missing.")
    missing = "missing" in fields and fields.pop("missing").flag()
    for key in fields.keys() - set(fitting):
        fields[key].fail(
            f"{name!r} is a {feature.type}, which takes {', '.join(fitting)}, not {key}."
        )

    absent = (Categories if feature.type == "category" else Range).only_missing(name)
    if not fields:
        return absent if missing else absent.complement()[0]
    if fields.keys() <= set(BOUNDS):
        return _read_range(entry, fields, feature, missing)
    if len(fields) > 1:
        entry.fail(
            f"A condition takes either {' or '.join(fields)}. To make an exception to a rule, "
            "put another rule before it."
        )
    [(key, listed)] = fields.items()
    negated, kind = key.startswith("not_"), key.removeprefix("not_")
    if feature.type == "category" and kind == "in":
        policy = (subnet_text or {}).get(name, "allowed")
        values = frozenset(_read_category(item, feature, schema, policy) for item in listed.items())
        return Categories(feature=name, values=values, negated=negated, missing=missing)
    if kind == "in":
        numbers = tuple(dict.fromkeys(item.number() + 0.0 for item in _some(listed)))
        return NumberSet(feature=name, values=numbers, negated=negated, missing=missing)
    if feature.booleans:
        listed.fail(f"{name!r} is true or false, which takes in or not_in, not {key}.")
    texts = tuple(dict.fromkeys(listed.texts()))
    if kind == "cidr":
        subnets = Subnets(feature=name, values=texts, negated=negated, missing=missing)
        _check_subnets(listed, subnets)
        return subnets
    _check_suffixes(listed)
    return Suffixes(feature=name, values=texts, negated=negated, missing=missing)


def _read_range(
    entry: Entry, fields: Mapping[str, Entry], feature: Feature, missing: bool
) -> Range:
    bounds = [_read_bound(key, fields[key], feature) for key in BOUNDS if key in fields]
    for one, other in (("gt", "ge"), ("lt", "le")):
        if one in fields and other in fields:
            entry.fail(f"A condition takes either {one} or {other}. Remove one.")
    if feature.type == "time" and any(b.value >= FINER_UNITS[0][0] for b in bounds):
        entry.fail(
            "This bound is past the year 5000. Leave it out, or write a date or Unix seconds, "
            "whatever unit the cells have."
        )
    if any(bound.cut == float("-inf") for bound in bounds):
        entry.fail("No finite number lies below this bound. Leave it out.")
    return Range.of(feature.name, *bounds, missing=missing)


def _read_bound(key: BoundKey, entry: Entry, feature: Feature) -> Bound:
    if (seconds := entry.date()) is None:
        return Bound(key, entry.number(or_else=", or a date such as 2026-03-01"))
    if feature.type != "time":
        entry.fail(f"{feature.name!r} is read as a plain number here, so no date can bound it.")
    return Bound(key, seconds, entry.text())


def _read_category(entry: Entry, feature: Feature, schema: Schema, subnet_text: SubnetText) -> str:
    """Refuse a category that no cell can read as, since the exports would disagree on it."""
    text = entry.text()
    read_as = schema.category(feature, text)
    if read_as is None:
        entry.fail(f"{text!r} is a spelling of missing, not a category. Use `missing: true`.")
    if read_as != text:
        entry.fail(f"A cell that holds {text!r} reads as {read_as!r}. Write that instead.")
    if subnet_text != "allowed" and is_subnet(text):
        (entry.fail if subnet_text == "refused" else entry.warn)(
            f"`in` compares text, so {text!r} matches no address. Write `cidr` for `in`, or "
            "`not_cidr` for `not_in`, with subnets as ADDRESS/BITS. If the cells hold this very "
            "text, give the feature `literal: true`."
        )
    return text


def _some(listed: Entry) -> list[Entry]:
    if not (items := listed.items()):
        listed.fail(f"{listed.name} lists nothing. Add a value, or remove the condition.")
    return items


def _check_subnets(listed: Entry, subnets: Subnets) -> None:
    with suppress(ValueError):
        if subnets.subnets:
            return
    for item in _some(listed):  # slower, but it finds the line
        try:
            subnet(item.text())
        except ValueError as error:
            item.fail(str(error))


def _check_suffixes(listed: Entry) -> None:
    for item in _some(listed):
        if not (text := item.text()) or text != text.rstrip(PADDING):
            item.fail("A suffix cannot be empty or end in a space, since cells are trimmed.")
        if text.startswith("*."):
            item.fail(f"A suffix has no wildcards. Write {text[1:]!r}.")
