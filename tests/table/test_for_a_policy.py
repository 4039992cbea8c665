"""Reading for a policy: its `where`, and cells that no longer say what training saw."""

import io
import json
from dataclasses import replace

import pandas as pd
import polars as pl
import pytest

from rulegen.errors import InputError
from rulegen.model import Categories, Feature, Range, Rule, RuleSet, Schema
from rulegen.table import ReadOptions, read_batches, with_where
from rulegen.table.where import one_of_several_pieces
from tests.support.tables import as_text, save

FEATURES = (
    Feature("proto", "category"),
    Feature("flags", "category"),
    Feature("port", "number", whole=True),
    Feature("bytes", "number", whole=True),
)
SCHEMA = Schema("label", FEATURES, ("attack", "benign"), "benign", "benign")
LARGE = Range(feature="bytes", gt=1000, missing=False)


def policy(condition=LARGE, where=()):
    return RuleSet(with_where(SCHEMA, where), (Rule((condition,), "attack", "r"),), "ordered")


def listing(*flags):
    return policy(Categories(feature="flags", values=frozenset(flags), missing=False))


def batches(rules, data, **reading):
    return read_batches(data, rules.schema, rules.used_features, ReadOptions(**reading))


def attacks(rules, data, **reading):
    found = batches(rules, data, **reading)
    return [int(verdict == "attack") for b in found for verdict in rules.verdicts(b.rows)]


@pytest.mark.parametrize(
    "where",
    [
        ["Proto=tcp"],
        ["proto!=tcp", "kind=flow", "kind=dns"],
        ["port=53", "port=22.0"],
        ["port!=53", "port!=unset"],
        ["port="],
        ["port!=-", "proto!="],
        ["proto=-", "proto=udp"],
    ],
)
def test_a_policy_admits_the_rows_that_where_picked(where, tmp_path):
    cells = [
        [proto, port, kind, 2000]
        for proto in ("tcp", " udp", "", "-")
        for port in ("22", "53.0", "80", "", "-")
        for kind in ("flow", "dns", "stats")
    ]
    path = save(tmp_path, as_text(cells, ["proto", "port", "kind", "bytes"]))
    picked = [line - 2 for batch in batches(policy(), path, where=where) for line in batch.places]
    assert 0 < len(picked) < len(cells)
    assert attacks(policy(where=where), path) == [row in picked for row in range(len(cells))]


def test_a_test_on_the_label_is_not_kept():
    assert with_where(SCHEMA, ["Label!=unknown"]) == SCHEMA


def test_nothing_in_an_excluded_row_can_stop_a_run():
    records = [{"kind": "stats", "bytes": "lots"}, {"kind": "flow", "bytes": 2000}]
    assert attacks(policy(where=["kind=flow"]), records) == [0, 1]


def test_picking_no_row_is_an_error_that_shows_the_values(tmp_path):
    path = save(tmp_path, "proto,bytes\nudp,1\ntcp,2\ntcp,3\n")
    values = "Column 'proto' has 'tcp', 'udp'"
    with pytest.raises(InputError, match=f"No row passes --where proto=TCP. {values}"):
        next(batches(policy(), path, where=["proto=TCP"]))
    with pytest.raises(InputError, match=f"only for rows with proto=TCP.*{values}"):
        next(batches(policy(where=["proto=TCP"]), path))


@pytest.mark.parametrize("piped", [False, True])
def test_input_with_no_tested_key_gets_no_verdict(piped, tmp_path, monkeypatch, small_blocks):
    def source(records):
        text = "".join(json.dumps(record) + "\n" for record in records)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return "-" if piped else save(tmp_path, text)

    others = [{"proto": "TCP", "flow": {"bytes": 5000}}] * 300
    with pytest.raises(InputError, match="No record has any of the policy's keys"):
        next(batches(policy(), source(others)))
    assert attacks(policy(), source([*others, {"bytes": 5000}])) == [0] * 300 + [1]


def test_another_products_log_needs_every_tested_key():
    tcp = Categories(feature="proto", values=frozenset({"tcp"}), missing=False)
    rules = (Rule((tcp, LARGE), "attack", "r"),)
    zeek = RuleSet(replace(SCHEMA, logsource="zeek/conn"), rules, "ordered")
    eve = {"timestamp": 1, "flow_id": 2, "event_type": "flow", "proto": "tcp"}
    with pytest.raises(InputError, match=r"for zeek/conn, and this is suricata/eve.*'bytes'"):
        next(batches(zeek, [eve]))
    assert attacks(zeek, [eve | {"bytes": 2000}]) == [1]


def test_one_piece_of_several_may_have_no_row_to_use():
    with one_of_several_pieces() as noted:
        assert attacks(policy(), [{"bytes": 1}], where=["bytes=2"]) == []
        assert attacks(policy(where=["bytes=2"]), [{"bytes": 1}]) == [0]
        assert attacks(policy(), [{"proto": "tcp"}]) == [0]
    assert len(noted) == 3


def test_a_pipe_is_not_held_back_for_ever(monkeypatch, small_blocks):
    monkeypatch.setattr("rulegen.table.batches._MOST_ROWS_HELD_FROM_A_PIPE", 100)
    text = b'{"kind": "dns"}\n' * 999 + b'{"kind": "flow", "bytes": 2000}\n'
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    assert attacks(policy(where=["kind=flow"]), "-") == [0] * 999 + [1]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    with pytest.raises(InputError, match="No record has any"):
        attacks(policy(), "-")


@pytest.mark.parametrize("count", [2, 200])
def test_points_in_a_column_that_was_whole_may_mark_thousands(count, tmp_path):
    def saved(*cells):
        return save(tmp_path, as_text([["tcp", c] for c in cells], ["proto", "bytes"], ";"))

    small = ["495"] * count
    for cell in ("87.317", "2.000"):
        with pytest.raises(InputError, match=f"line {count + 2}, column 'bytes'.*mark thousands"):
            attacks(policy(), saved(*small, cell))
    assert sum(attacks(policy(), saved(*small, "87.317", "0.5"))) == 0
    assert sum(attacks(policy(), saved(*small, "87.317", "1500"))) == 1
    measured = replace(policy(), schema=SCHEMA.with_features([Feature("bytes", "number")]))
    assert sum(attacks(measured, saved(*small, "87.317"))) == 0


@pytest.mark.parametrize(
    ("listed", "cell"), [("02", 2), ("0x0002", 2), ("1.0", 1.0), ("yes", True)]
)
def test_a_retyped_category_stops_the_run(listed, cell, tmp_path):
    frame = pl.DataFrame({"flags": [None, cell]})
    frame.write_parquet(tmp_path / "flows.parquet")
    for data in (frame, frame.to_pandas(), frame.to_dicts(), tmp_path / "flows.parquet"):
        with pytest.raises(InputError, match=f"row 2, column 'flags'.*the rules list '{listed}'"):
            attacks(listing(listed), data)
    assert attacks(listing(listed), [{"flags": listed}, {"flags": "2"}]) == [1, 0]


def test_whole_numbers_match_as_categories_unless_pandas_saved_them_as_floats(tmp_path):
    frame = pd.DataFrame({"flags": [2, None, 18], "bytes": 0})
    assert attacks(listing("2"), frame) == [1, 0, 0]
    with pytest.raises(InputError, match=r"line 2, column 'flags': The cell is 2\.0"):
        attacks(listing("2"), save(tmp_path, frame.to_csv(index=False)))


@pytest.mark.parametrize("gap", [pd.NA, pd.NaT])
def test_the_gaps_of_pandas_are_missing(gap):
    records = [{"bytes": gap, "flags": gap}, {"bytes": 1, "flags": "a"}]
    for data in (records, pd.DataFrame(records), pd.DataFrame(records).convert_dtypes()):
        assert attacks(policy(Range.only_missing("bytes")), data) == [1, 0]
        assert attacks(policy(Categories.only_missing("flags")), data) == [1, 0]


@pytest.mark.parametrize("cell", ["-1", -1, -1.0])
def test_a_number_that_stands_for_missing_does_so_typed_too(cell):
    gaps = policy(Range.only_missing("bytes"))
    rules = replace(gaps, schema=replace(SCHEMA, missing_spellings=("", "-1")))
    assert attacks(rules, pl.DataFrame({"bytes": [cell, None, type(cell)(2)]})) == [1, 1, 0]


@pytest.mark.parametrize("count", [1, 30])
def test_tabs_and_no_break_spaces_are_padding(count, tmp_path):
    rows = [["ssh\t", "\t2000"], ["\u00a0ssh ", "2000\u00a0"], ["SSH", "1"]] * count
    path = save(tmp_path, as_text(rows, ["flags", "bytes"]))
    assert attacks(listing("ssh"), path) == attacks(policy(), path) == [1, 1, 0] * count
