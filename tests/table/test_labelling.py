"""Labels without a script: `CLASS=PATH`, `--labels` and `--only`."""

import io
import json
from contextlib import nullcontext
from unittest.mock import patch

import polars as pl
import pytest

import rulegen
from rulegen.errors import InputError
from rulegen.pipeline.labelling import labelled
from rulegen.table import ColumnOptions, ReadOptions, read_labelled, read_training
from tests.support.commands import run
from tests.support.data import FLOWS, public_file
from tests.support.parts import PickledCluster
from tests.support.tables import column, left_out, read, save

LOG = """ts,src,port,size
1772323200,10.0.0.1,22,10
1772326800,10.0.0.9,22,20
1772330400,10.0.1.1,80,30
1772334000,2001:db8::1,443,40
"""
RULES = """rules:
  - {id: ours, if: [{feature: src, in: [10.0.0.9]}], then: benign}
  - {if: [{feature: src, cidr: [10.0.0.0/24]}, {feature: port, in: [22]}], then: brute}
  - {if: [{feature: ts, ge: 2026-03-01T02:30:00Z}], then: c2}
"""
QUICK = {"prune": "pessimistic", "max_depth": 5}


def read_with(data, *files, **options):
    return read_training(*labelled(data, ReadOptions(), files), ColumnOptions(**options))


def labels(table):
    """As training reads them."""
    return column(table, table.schema.label)


def with_cells(*cells, name="label"):
    lines = zip(LOG.splitlines(), (name, *cells), strict=True)
    return "".join(f"{line},{cell}\n" for line, cell in lines)


@pytest.mark.parametrize(
    ("prefix", "text", "default", "expected"),
    [
        ("", LOG, "", ["brute", "benign", "c2"]),
        ("", LOG, "default: other", ["brute", "benign", "other", "c2"]),
        ("", with_cells("a", "b", "dos", "d"), "default: other", ["brute", "benign", "dos", "c2"]),
        ("", with_cells("", "", "?", ""), "default: other", ["brute", "benign", "other", "c2"]),
        ("scan=", with_cells(*"abcd"), "default: other", ["brute", "benign", "scan", "c2"]),
    ],
)
def test_rule_then_capture_then_cell_then_default(tmp_path, prefix, text, default, expected):
    data, rules = f"{prefix}{save(tmp_path, text)}", save(tmp_path, RULES + default, "rules.yaml")
    table = read_with(data, rules)
    assert (labels(table), list(table.schema.by_name)) == (expected, ["port", "size"])
    again, reading = labelled(data, ReadOptions(), rules)
    scored, _ = read_labelled(again, table.schema, table.schema.features, reading)
    assert [scored.labels.value(row) for row in range(len(scored))] == expected


def test_each_rule_is_counted_and_one_that_takes_nothing_is_warned_of(tmp_path):
    more = "rules: [{if: [{feature: port, le: 22}], then: late}, {if: [], then: rest}]"
    files = save(tmp_path, RULES, "a.yaml"), save(tmp_path, more, "b.yaml")
    notices = read_with(save(tmp_path, LOG), *files).notices
    assert [(n.kind, n.message.replace(f"{tmp_path}/", "")[:50]) for n in notices[:5]] == [
        ("label-rules", "Labelled 1 row as 'benign' by rule 'ours' of a.yam"),
        ("label-rules", "Labelled 1 row as 'brute' by rule 2 of a.yaml."),
        ("label-rules", "Labelled 1 row as 'c2' by rule 3 of a.yaml."),
        ("label-rules", "Labelled 1 row as 'rest' by rule 2 of b.yaml."),
        ("unused-label-rule", "No row was labelled by rule 1 of b.yaml. Check the"),
    ]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (["rules: [{if: [{feature: scr, in: [a]}], then: b}]"], {}, "'scr' for the rules.*'src'"),
        (["rules: [{if: [{feature: port, le: 22}], then: b}]"], {}, "`default: benign`"),
        (["rules: [{if: [{feature: port, le: 1}], then: b}]"], {}, "No row was labelled by rule 1"),
        (["default: a", "default: b"], {}, "another default"),
        ([RULES], {"label": "kind"}, "no column 'kind' for --label"),
        ([RULES], {"only": ["size"], "drop": ["size"]}, "both --only and --drop"),
    ],
)
def test_mistakes_are_named(tmp_path, files, options, message):
    paths = [save(tmp_path, text, f"{place}.yaml") for place, text in enumerate(files)]
    with pytest.raises(InputError, match=message):
        read_with(save(tmp_path, LOG), *paths, **options)


def test_a_label_under_another_name_is_not_learnt_from(tmp_path):
    log = save(tmp_path, with_cells("normal", "dos", "dos", "dos", name="kind"))
    rules = save(tmp_path, RULES, "rules.yaml")
    with pytest.raises(InputError, match="'kind': It looks like a label"):
        read_with(log, rules)
    assert labels(read_with(log, rules, label="kind")) == ["brute", "benign", "dos", "c2"]


def test_a_rule_may_test_the_label_and_a_column_that_one_capture_lacks(tmp_path):
    old = save(tmp_path, with_cells("ok", "ok", "unsure", "dos", name="attack_cat"), "old.csv")
    new = save(tmp_path, LOG, "new.csv")
    rules = "rules: [{if: [{feature: attack_cat, in: [unsure]}], then: unlabelled}]"
    table = read_with([old, f"scan={new}"], save(tmp_path, rules, "rules.yaml"))
    assert (table.schema.label, labels(table)) == ("attack_cat", ["ok", "ok", "dos"] + ["scan"] * 4)


def test_a_given_benign_class_joins_a_columns_zero(tmp_path):
    old, new = save(tmp_path, with_cells(0, 0, 1, 1), "old.csv"), save(tmp_path, LOG, "new.csv")
    assert labels(read([old, f"benign={new}"])) == ["0", "0", "1", "1"] + ["0"] * 4
    assert read([old, f"scan={new}"]).schema.benign == "0"


@pytest.mark.parametrize("name", ["kind", "action", "outcome"])
def test_with_classes_given_no_feature_is_taken_for_the_label(tmp_path, name):
    cells = with_cells("allow", "deny", "allow", "deny", name=name)
    table = read([f"{label}={save(tmp_path, cells, label)}" for label in ("benign", "unknown")])
    assert (table.schema.classes, table.schema.features[-1].name) == (("benign", "unknown"), name)


def test_paths_folders_patterns_stdin_and_frames(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "day=1").mkdir()
    save(folder, with_cells(*"aabb"), "one.csv")
    for name in ("x1.csv", "x2.csv"):
        save(tmp_path, LOG, name)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(LOG.encode())))
    table = read(["day=1", "c=x*.csv", "d=-"])
    assert "".join(labels(table)) == "aabb" + "c" * 8 + "dddd"
    assert table.dataset.origins.capture.levels.tolist() == ["-", "day=1", "x*.csv"]
    frame = pl.read_csv(LOG.encode())
    given = {"e": "day=1", "f": frame, "g": frame.to_pandas()}
    assert "".join(labels(read(given))) == "eeeeffffgggg"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (["a=x.csv", "y.csv"], "y.csv: It has no label column and no class.*benign=y.csv"),
        (["a=x.csv", "b=./x.csv"], "given twice: as 'a' and as 'b'"),
        (["a=x.csv", "b=z.csv"], "^z.csv: There is no such file"),
        (["a=x.csv"], "only one class.*benign=office"),
    ],
)
def test_captures_that_cannot_be_labelled(tmp_path, monkeypatch, data, message):
    monkeypatch.chdir(tmp_path)
    for name in ("x.csv", "y.csv"):
        save(tmp_path, LOG, name)
    with pytest.raises(InputError, match=message):
        read(data)


def test_only_names_the_features_and_keeps_the_origins():
    table = read(FLOWS, only=["packets", "SRC_PORT"])
    assert list(table.schema.by_name) == ["src_port", "packets"]
    assert "source port" in table.columns[2].shortcut
    assert (table.time.name, table.source.name, table.notices) == ("timestamp", "src_ip", ())


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (["T", "F"] * 10, ["-"] * 20, "leaves it empty"),
        ([6, 17] * 10, [""] * 20, "leaves it empty"),
        (["tcp", "udp"] * 10, [6, 17] * 10, "as numbers and"),
        (["tcp"], [6, 17] * 10, "as numbers and"),
        (["tcp", "udp"] * 10, ["TCP"] * 20, "in upper case"),
        (["dns", "-"] * 10, ["-"] * 20, None),
        (["T", "F"] * 10, ["true"] * 20, None),
        (["S", "s"] * 10, ["S"] * 20, None),
        (["http"] * 20, ["IRC"] * 20, None),
    ],
)
def test_what_tells_the_files_apart_by_their_writing_is_left_out(tmp_path, first, second, reason):
    for name, cells in (("benign", first), ("scan", second)):
        save(tmp_path, "size,field\n" + "".join(f"1,{cell}\n" for cell in cells), name)
    table = read([f"{name}={tmp_path / name}" for name in ("benign", "scan")])
    assert left_out(table) == (["field"] if reason else [])
    assert reason is None or reason in table.columns[1].reason


def test_json_beside_delimited_text(tmp_path):
    rows = [{"size": row, "local": row % 2 == 0, "duration": 1.5} for row in range(200)]
    pl.DataFrame(rows).write_csv(tmp_path / "a")
    lines = [json.dumps({"size": 0} | ({} if row else {"local": True})) for row in range(200)]
    save(tmp_path, "\n".join(lines), "b")
    assert left_out(read([f"benign={tmp_path / 'a'}", f"scan={tmp_path / 'b'}"])) == ["local"]


def test_raw_zeek_logs_from_three_networks():
    logs = {"benign": "office", "scan": "port-scan", "brute": "ssh-brute-force"}
    table = read({label: public_file(f"zeek/{name}.conn.log") for label, name in logs.items()})
    assert {"service", "duration", "orig_bytes"} <= table.schema.by_name.keys()
    assert {"local_orig", "local_resp", "ip_proto"} <= set(left_out(table))
    assert (table.schema.logsource, table.schema.date) == ("zeek/conn", "2026-05-01")


@pytest.fixture(scope="module")
def by_class(tmp_path_factory):
    folder = tmp_path_factory.mktemp("by_class")
    parts = pl.read_csv(FLOWS, infer_schema=False).partition_by("label", as_dict=True)
    for (label,), rows in parts.items():
        rows.drop("label").write_csv(folder / label)
    return [f"{label}={folder / label}" for (label,) in parts]


def test_a_file_for_each_class_reads_as_one_file(by_class):
    assert read(by_class).schema == read(FLOWS).schema


def test_in_parts_and_through_the_commands(by_class, tmp_path):
    rules = "rules: [{if: [{feature: src_ip, cidr: [10.0.0.8/30]}], then: worm}]"
    options = {"labels": save(tmp_path, rules, "hosts.yaml"), "where": "src_ip!=10.0.0.55", **QUICK}
    whole = rulegen.train(by_class, output=tmp_path / "out", **options)
    with patch("rulegen.pipeline.train.connected", lambda *_: nullcontext(PickledCluster(3))):
        parted = rulegen.train(by_class, **options)
    assert (parted.summary, parted.rules.schema) == (whole.summary, whole.rules.schema)
    assert [condition.feature for condition in whole.rules.schema.where] == ["src_ip"]
    for command in (["inspect"], ["evaluate", tmp_path / "out"]):
        printed = run(*command, *by_class, "--labels", options["labels"]).output
        assert "rule 1 of" in printed


def test_the_survey_in_parts_gives_the_same_roles(tmp_path, monkeypatch):
    monkeypatch.setattr("rulegen.table.survey.column_summary.MOST_VALUES", 1500)
    flows = pl.read_csv(FLOWS).with_columns(
        n7=pl.int_range(pl.len()) // 2 + 90_000,
        peer=pl.when(pl.int_range(pl.len()) % 500 == 0).then("dst_ip").otherwise(pl.lit("0")),
    )
    flows[:2000].with_columns(vlan=7).write_csv(tmp_path / "a.csv")
    flows[2000:].with_columns(vlan=None).write_csv(tmp_path / "b.csv")
    with patch("rulegen.pipeline.train.connected", lambda *_: nullcontext(PickledCluster(3))):
        parted = rulegen.train(tmp_path, **QUICK).rules.schema
    assert parted.by_name.keys() == read(tmp_path).schema.by_name.keys()
    assert parted.by_name.keys() == read(FLOWS).schema.by_name.keys()


def test_a_policy_records_how_its_table_spelt_missing():
    assert read(FLOWS).schema.missing_seen == ("", "-")


def test_the_policy_keeps_where_unless_it_is_on_a_label():
    kinds = pl.col("label").str.to_uppercase().alias("attack_cat")
    frame = pl.read_csv(FLOWS).with_columns(kinds)
    table = read(frame, where=["proto=tcp", "label!=c2", "attack_cat!=DNS_TUNNEL"])
    assert [condition.feature for condition in table.keeping_where(table.schema).where] == ["proto"]
    assert "keeps --where proto=tcp:" in table.notices[-1].message


def test_arff_weights_count_and_a_row_without_one_weighs_one(tmp_path):
    head = "@relation r\n@attribute x numeric\n@attribute kind {a,b}\n@data\n"
    files = [
        save(tmp_path, head + rows, name) for name, rows in (("a", "1,a,{3}\n"), ("b", "2,b\n"))
    ]
    table = read(files)
    assert (list(table.schema.by_name), table.dataset.weights.tolist()) == (["x"], [3, 1])
