"""`rules.py` reads a record as the rest of rulegen does."""

import csv
import io
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rulegen.model import Categories, Feature, Range, Rule
from rulegen.model.times import ISO_PATTERN, parse_time
from rulegen.model.values import (
    DECIMAL_PATTERN,
    FALSE_SPELLINGS,
    HEX_PATTERN,
    MISSING_SPELLINGS,
    TRUE_SPELLINGS,
    cell_text,
    name_key,
    parse_number,
)
from tests.support.conditions import above, one_of
from tests.support.policies import flow_policy, policy
from tests.support.python_export import exported

POLICY = flow_policy()
RULES = exported(POLICY)

texts = st.one_of(
    st.from_regex(DECIMAL_PATTERN, fullmatch=True),
    st.from_regex(HEX_PATTERN, fullmatch=True),
    st.sampled_from(MISSING_SPELLINGS + TRUE_SPELLINGS + FALSE_SPELLINGS),
    st.text("01._eEx+-, \t\n\x1c\xa0٣infINF", max_size=5),
    st.text(max_size=4),
)
padded = st.builds("{}{}{}".format, st.sampled_from(["", " "]), texts, st.sampled_from(["", "  "]))
scalars = st.one_of(st.none(), st.integers(), st.floats(), padded, st.binary(max_size=3))
lists = st.lists(scalars | st.booleans(), max_size=3)


@settings(max_examples=400)
@given(scalars | lists, st.sampled_from([1.5, "1.5", None]))
@example("1_000", "1.5")
@example("1\n", "1.5")
@example("1\r", "1.5")
@example("6.4 M", "1.5")
@example("\t1\xa0", "1.5")
@example("٣", "1.5")
@example(2**53 + 1, 1.5)
def test_numbers_follow_the_one_grammar(cell, neighbour):
    """The neighbour decides whether the record takes a quick path."""
    record = {"flow.bytes": neighbour, "port": cell, "service": "", "local": ""}
    try:
        expected = parse_number(cell_text(cell))
    except ValueError:
        with pytest.raises(ValueError, match="'port'"):
            RULES.classify(record)
    else:
        np.testing.assert_equal(RULES.read(record)["port"] + 0.0, expected + 0.0)


@settings(max_examples=300)
@given(scalars | lists | st.booleans(), st.sampled_from(["service", "local"]))
def test_categories_read_as_the_schema_reads_them(cell, name):
    expected = POLICY.schema.category(POLICY.schema.by_name[name], cell_text(cell))
    assert RULES.read({name: cell})[name] == expected


@given(st.from_regex(r"[ \t\ufeff]{0,2}[sS\u017f][eE]rvice?[ \t\xa0]{0,2}", fullmatch=True))
def test_keys_match_as_column_names_do(key):
    found = RULES.read({"port": 1, key: "dns"})["service"]
    assert found == ("dns" if name_key(key) == "service" else None)


@pytest.mark.parametrize(
    "bytes_as",
    [
        {"flow.bytes": "1500"},
        {"flow": {"bytes": 1500}},
        {"Flow": {"BYTES ": 1500}},
        {" Flow Bytes": "1500"},
        {"\ufeffflow bytes": "0x5dc"},
        {"FLOW.BYTES": 1, "flow.bytes": 1500, "flow": {"bytes": 1}},
    ],
)
def test_a_key_is_found_under_any_spelling(bytes_as):
    assert RULES.classify({"service": "dns", **bytes_as}) == "flood"


def test_features_that_differ_only_in_case_are_told_apart():
    features = (Feature("Rate", "number"), Feature("rate", "number"))
    rules = exported(policy(features, Rule((above("Rate", 0),), "flood")))
    assert [rules.classify({key: 1}) for key in ("Rate", "rate")] == ["flood", "normal"]


def test_records_of_changing_layout_never_reuse_an_earlier_answer():
    assert RULES.classify({"service": "dns", "flow": {}}) == "normal"
    assert RULES.classify({"service": "dns", "flow": {"bytes": 1500}}) == "flood"


def test_rows_from_dict_reader_may_be_short_or_long():
    rows = csv.DictReader(io.StringIO("Port, Local, service\n4444, F\n4444, false, x, surplus\n"))
    assert [RULES.classify(row) for row in rows] == ["backdoor", "backdoor"]


@pytest.mark.parametrize("neighbour", [1, "1", None])
@pytest.mark.parametrize(
    "cell", [np.float32(0.1), np.int8(-3), np.uint64(2**63), Decimal("0.1"), True, np.False_]
)
def test_typed_numbers_become_the_nearest_double(cell, neighbour):
    value = RULES.read({"flow.bytes": neighbour, "port": cell})["port"]
    assert type(value) is float
    assert value == float(cell)


def test_numpy_categories():
    flow = RULES.read({"service": np.float64(80), "local": np.True_})
    assert (flow["service"], flow["local"]) == ("80", "T")


@pytest.mark.parametrize("name", ["port", "service"])
def test_an_object_where_a_value_belongs_is_missing_as_in_apply(name):
    record = {"flow.bytes": 1, "port": 1, "service": "dns", "local": "T"}
    np.testing.assert_equal(
        RULES.read(record | {name: {"a": 1}}), RULES.read(record | {name: None})
    )


def test_a_stray_word_names_its_field():
    with pytest.raises(ValueError, match=r"'flow\.bytes': '12kB' is not a number"):
        RULES.classify({"flow.bytes": "12kB", "port": "4444", "service": "dns", "local": "F"})


@pytest.mark.parametrize("record", [{}, {"other": 1}, {"flow": {"other": 1}}])
def test_a_record_of_another_kind_is_refused(record):
    with pytest.raises(ValueError, match="none of the policy's fields"):
        RULES.classify(record)


def test_a_record_that_only_leaves_out_the_tested_fields_is_not():
    assert RULES.classify({"unused": 1}) == "normal"


def test_decimal_commas_count_only_where_training_had_them():
    assert exported(flow_policy(decimal_comma=True)).read({"port": "1,5"})["port"] == 1.5
    with pytest.raises(ValueError, match="'port'"):
        RULES.read({"port": "1,5"})


@pytest.mark.parametrize("cell", ["-1", -1, -1.0, None, math.nan])
def test_a_policy_may_call_a_number_missing(cell):
    rules = exported(flow_policy(missing_spellings=("-1",)))
    flow = rules.read({"flow.bytes": cell, "port": cell, "service": cell})
    assert math.isnan(flow["port"])
    assert flow["service"] is None


def test_a_field_map_replaces_the_name_and_the_source_spelling():
    rules = exported(POLICY, field_map={"flow.bytes": "source.bytes"})
    assert rules.classify({"source": {"bytes": 1500}, "service": "dns"}) == "flood"
    assert rules.classify({" Flow Bytes": 1500, "service": "dns"}) == "normal"
    assert POLICY.fingerprint == rules.FINGERPRINT


@pytest.mark.parametrize("gap", [pd.NA, pd.NaT, np.float32("nan")], ids=repr)
@pytest.mark.parametrize("name", ["port", "service", "local"])
def test_pandas_and_numpys_gaps_are_missing(gap, name):
    ruleset = policy(
        POLICY.schema.features, *(Rule((missing(f),), f.name) for f in POLICY.used_features)
    )
    record = {"flow.bytes": 1, "port": 1, "service": "dns", "local": True}
    assert exported(ruleset).classify(record | {name: gap}) == name


def missing(feature):
    return (Categories if feature.type == "category" else Range).only_missing(feature.name)


@pytest.mark.parametrize(
    ("listed", "typed"), [("02", 2), ("0x0002", 2.0), ("1.0", 1.0), ("yes", True)]
)
def test_a_retyped_category_stops_with_its_fields_name(listed, typed):
    rules = exported(
        policy([Feature("flags", "category")], Rule((one_of("flags", listed),), "syn"))
    )
    assert [rules.classify({"flags": cell}) for cell in (listed, "2", 7)] == [
        "syn",
        "normal",
        "normal",
    ]
    with pytest.raises(ValueError, match=r"'flags'.* as text"):
        rules.classify({"flags": typed})


def test_equal_cells_of_different_types_are_not_taken_for_each_other():
    rules = exported(policy([Feature("c", "category")], Rule((one_of("c", "1"),), "one")))
    cells = (1, True, Decimal("1.0"), 1.0)
    assert [rules.classify({"c": cell}) for cell in cells] == ["one", "normal", "normal", "one"]


TIMES = exported(policy([Feature("ts", "time")], Rule((above("ts", 0),), "late")))


@settings(max_examples=200)
@given(
    st.from_regex(ISO_PATTERN, fullmatch=True)
    | st.datetimes().map(str)
    | st.builds(
        "{:%Y-%m-%dT%H:%M:%S.%f}{}".format, st.datetimes(), st.sampled_from(["Z", "+0530", "-08"])
    )
    | st.floats(0, 1e21).map(repr)
)
def test_times_read_as_the_commands_read_them(cell):
    try:
        expected = parse_time(cell)
    except ValueError:
        with pytest.raises(ValueError, match="'ts'"):
            TIMES.classify({"ts": cell})
    else:
        assert TIMES.read({"ts": cell})["ts"] == expected


def test_typed_times_are_read_and_other_spellings_stop():
    moment = "2026-03-01T00:00:00.5"
    cells = (
        pd.Timestamp(moment),
        np.datetime64(moment),
        np.datetime64(moment, "ns"),
        1772323200500,
    )
    assert {TIMES.read({"ts": cell})["ts"] for cell in cells} == {1772323200.5}
    with pytest.raises(ValueError, match="'ts'"):
        TIMES.classify({"ts": "01/02/2026"})
