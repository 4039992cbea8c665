"""Each way of running a policy gives the model's own verdict on every row."""

import math
import random
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

import pyarrow as pa
import pytest

from rulegen.model import Feature, Range, Rule
from rulegen.model.values import MISSING_SPELLINGS, parse_number
from tests.support.conditions import above, one_of
from tests.support.engines.targets import (
    EVERY_FORM,
    EVERY_TARGET,
    QUERIES,
    READ_TEXT,
    TYPED,
    for_targets,
    typed_table,
)
from tests.support.models import SCHEMA, every_record, random_rules
from tests.support.policies import ODD_TEXTS, policy

X = Feature("x", "number", hex=True)
C = Feature("c", "category")


def assert_agrees(target, rules, records):
    expected = [rules.verdict(record) for record in records]
    assert target.verdicts(rules, typed_table(rules.schema.features, records)) == expected


def ladder(*thresholds, **settings):
    """A verdict for each gap between the thresholds, and one for missing."""
    edges = [-math.inf, *sorted(thresholds), math.inf]
    gaps = [Range(feature="x", gt=a, le=b, missing=False) for a, b in pairwise(edges)]
    rules = [Rule((gap,), f"gap-{i}") for i, gap in enumerate(gaps)]
    return policy([X], *rules, Rule((Range.only_missing("x"),), "missing"), **settings)


def around(*numbers):
    sides = (-math.inf, math.inf)
    return [*numbers, *(math.nextafter(number, side) for number in numbers for side in sides)]


@for_targets(*EVERY_FORM)
@pytest.mark.parametrize("seed", [5, 9])
def test_overlapping_rules_on_every_kind_of_record(target, seed):
    rules = random_rules(seed, most=9)
    assert len(rules.rules) > 3
    assert_agrees(target, rules, every_record())


HARD_THRESHOLDS = (
    *(0.0, 0.1, 1e-06, 2e-09, 0.1 + 2**-56, 16777216.5, 2.0**53 + 2, 1e22, 0.30000000000000004),
    *(380.363664, -599.539828, 5e-324, 1.2345678901234567e-300, -1e300, 1.7976931348623157e308),
)


@for_targets("apply", "python", *QUERIES, *TYPED)
def test_each_threshold_and_its_neighbouring_doubles(target):
    rng = random.Random(0)
    thresholds = [*HARD_THRESHOLDS, *(rng.random() * 10 ** rng.randint(-30, 30) for _ in range(40))]
    numbers = [*around(*thresholds), -math.inf, math.nan, None]
    assert_agrees(target, ladder(*thresholds), [{"x": number} for number in numbers])


NUMBER_TEXTS = (
    *("0", "7", "080", "+7", "-7", " 7 ", "7.", ".5", "-.5", "1e3", "1E+3", "2.5e-1", "0.1"),
    *("0.10000000000000002", "9007199254740993", "123456789012345678901234567890"),
    *("inf", "Infinity", "-inf", "+INF", " -Infinity", "NAN", "-nan", "\t7\t", "\xa07\xa0"),
    *("0x0", "0x1F", "0X1f", " 0xc0a8", "0x20205321", "0x1e3", "0xFFFFFFFFFFFFFFFF"),
    *("0x123456789abcdef1", " - ", " ", *MISSING_SPELLINGS),
)


@for_targets(*READ_TEXT)
def test_numbers_held_as_text(target):
    numbers = list(map(parse_number, NUMBER_TEXTS))
    rules = ladder(-1e300, -7, -1, 0, 0.1, 0.25, 0.5, 7, 30, 31, 80, 483, 1000, 2**53, 1e300)
    table = pa.table({"x": [*NUMBER_TEXTS, None]})
    assert target.verdicts(rules, table) == [rules.verdict({"x": x}) for x in [*numbers, None]]


@for_targets(*READ_TEXT)
def test_text_on_a_threshold_that_sqlite_reads_one_double_off(target):
    thresholds = (-599.539828, 380.363664, 599.539828)
    rules = ladder(*around(*thresholds))
    table = pa.table({"x": [*map(str, thresholds), "380.36366400"]})
    expected = [rules.verdict({"x": x}) for x in (*thresholds, 380.363664)]
    assert target.verdicts(rules, table) == expected


@for_targets(*QUERIES)
def test_hexadecimal_text_is_read_exactly(target):
    texts = [text for text in NUMBER_TEXTS if "0x" in text.lower()]
    numbers = list(map(parse_number, texts))
    rules = ladder(*set(around(*numbers)))
    assert target.verdicts(rules, pa.table({"x": texts})) == [
        rules.verdict({"x": number}) for number in numbers
    ]


@for_targets("apply", "python", *QUERIES)
def test_decimal_commas_where_training_had_them(target):
    table = pa.table({"x": ["1,5", "-1,5", "1,6", "1.5", " ,5", "1,5e1", "-"]})
    verdicts = target.verdicts(ladder(0, 1.5, decimal_comma=True), table)
    assert verdicts == ["gap-1", "gap-0", "gap-2", "gap-1", "gap-1", "gap-2", "missing"]


@for_targets("apply", "python", *QUERIES)
def test_a_policys_own_spellings_of_missing(target):
    rules = ladder(0, missing_spellings=("", "-1", "unset"))
    table = pa.table({"x": ["-1", "unset", "-2", "1"]})
    assert target.verdicts(rules, table) == ["missing", "missing", "gap-0", "gap-1"]


@for_targets("apply", "python", *QUERIES, *TYPED)
@pytest.mark.parametrize("kind", [pa.int32(), pa.float64()], ids=str)
def test_a_number_that_stands_for_missing_in_a_column_of_numbers(target, kind):
    rules = ladder(0, missing_spellings=("", "-1"))
    table = pa.table({"x": pa.array([-1, -2, 1], kind)})
    assert target.verdicts(rules, table) == ["missing", "gap-0", "gap-1"]


TYPED_NUMBERS = {
    "int8": pa.array([0, 1, -128, None], pa.int8()),
    "int64": pa.array([2**53, 2**53 + 1, 2**53 + 2, None]),
    "float32": pa.array([0.1, 0.0999999, math.nan, math.inf, -math.inf], pa.float32()),
    "decimal": pa.array(
        [Decimal("0.1"), Decimal("0.10000000000000000001"), Decimal("0.10000000000000002"), None],
        pa.decimal128(38, 20),
    ),
}


@for_targets("apply", "python", *QUERIES, *TYPED)
@pytest.mark.parametrize("column", TYPED_NUMBERS.values(), ids=TYPED_NUMBERS)
def test_a_typed_number_is_its_nearest_double(target, column):
    rules = ladder(0, 0.1, 0.1000000005, 2**53)
    expected = [rules.verdict({"x": x if x is None else float(x)}) for x in column.to_pylist()]
    assert target.verdicts(rules, pa.table({"x": column})) == expected


def named(*categories, feature=C):
    """Each category is its own verdict."""
    rules = [Rule((one_of("c", category),), f"is {category}") for category in categories]
    other = Rule((one_of("c", *categories, negated=True),), "other")
    return policy([feature], *rules, other, Rule((one_of("c", missing=True),), "missing"))


@for_targets(*EVERY_TARGET)
def test_categories_that_look_like_something_else(target):
    categories = ("80", "080", "no", "22:22", "1e3", "-1", "a*", "a?", "a%", "a_", "a\\", "none")
    strangers = ("80.0", "1000", "ab", "NO", "false", "8", "a\\\\")
    table = pa.table({"c": [*categories, *strangers, None, "", "-", "(empty)", "None"]})
    expected = [*(f"is {c}" for c in categories), *["other"] * len(strangers), *["missing"] * 5]
    assert target.verdicts(named(*categories), table) == expected


@for_targets(*READ_TEXT, *TYPED)
def test_padding_and_every_spelling_of_missing_in_a_category(target):
    padded, others = [" dns ", "dns\t", "\xa0dns"], ["DNS", "dns\n", "\u2003dns", "d ns"]
    table = pa.table({"c": [*padded, *others, "à\xa0", " -\t", *MISSING_SPELLINGS]})
    expected = [
        *["is dns"] * 3,
        *["other"] * 4,
        "is à",
        *["missing"] * (1 + len(MISSING_SPELLINGS)),
    ]
    assert target.verdicts(named("dns", "à"), table) == expected


@for_targets(*EVERY_TARGET)
@pytest.mark.parametrize("kind", [pa.int32(), pa.float64()], ids=str)
def test_a_category_held_in_a_column_of_numbers(target, kind):
    table = pa.table({"c": pa.array([80, -1, 0, 20000000, 8, None], kind)})
    verdicts = target.verdicts(named("80", "-1", "0", "20000000"), table)
    assert verdicts == ["is 80", "is -1", "is 0", "is 20000000", "other", "missing"]


@for_targets(*EVERY_TARGET)
@pytest.mark.parametrize("cells", [(False, True), (0, 1), (0.0, 1.0), ("False", "t")], ids=str)
def test_true_and_false_however_they_are_held(target, cells):
    rules = named("F", "T", feature=replace(C, booleans=("F", "T")))
    assert target.verdicts(rules, pa.table({"c": [*cells, None]})) == ["is F", "is T", "missing"]


ODD = [text for text in (*ODD_TEXTS, "a`b", "-- x", "/*", "a\r\nb", "%s", "x;") if "\0" not in text]


@for_targets(*EVERY_TARGET)
def test_text_that_looks_like_code_stays_text(target):
    rules = policy([C], *(Rule((one_of("c", text),), text, text, text, text) for text in ODD))
    assert target.verdicts(rules, pa.table({"c": [*ODD, "x"]})) == [*ODD, "normal"]


@for_targets(*EVERY_TARGET)
def test_odd_column_names(target):
    own_words = ("f", "flows", "decided", "cell", "value", "key", "n", "hex_digits", "rulegen_rule")
    own_words += ("t", "t1", "missing", "inf", "n_", "row")
    names = [name for name in (*ODD, *own_words) if "${" not in name]
    features = [Feature(name, ("number", "category")[i % 2]) for i, name in enumerate(names)]
    tests = [above(f.name, 0) if f.type == "number" else one_of(f.name, "y") for f in features]
    rules = policy(features, *(Rule((test,), "attack") for test in tests))
    records = [{f.name: 1.0 if f.type == "number" else "y"} for f in features]
    assert_agrees(target, rules, [*records, {}])


SHAPES = {
    "no rules": [],
    "no conditions": [Rule((), "attack")],
    "all but an allowed range": [Rule((above("x", 1),), "normal", override=True), Rule((), "dos")],
    "never": [Rule((Range(feature="x", gt=1, le=0, missing=False),), "dos"), Rule((), "scan")],
}


@for_targets(*EVERY_TARGET)
@pytest.mark.parametrize("rules", SHAPES.values(), ids=SHAPES)
def test_rules_that_only_a_person_would_write(target, rules):
    assert_agrees(target, policy(SCHEMA.features, *rules), every_record())


@for_targets("apply", "python", *QUERIES)
def test_five_thousand_rules(target):
    rules = [
        Rule((Range(feature="x", gt=i, le=i + 0.5, missing=False), above("y", -i)), f"v{i % 7}")
        for i in range(5000)
    ]
    records = [{"x": x, "y": 1.0} for x in (0.25, 1.75, 2500.5, 4999.25, None)]
    assert_agrees(target, policy(SCHEMA.features, *rules), records)
