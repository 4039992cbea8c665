"""Each public file, as it was published."""

import csv
import io
import json
import runpy

import pytest

from rulegen.model import Rule, RuleSet
from rulegen.pipeline.apply import apply
from tests.support.commands import run
from tests.support.data import public_file
from tests.support.tables import left_out, read

ZEEK = ["ts", "uid", "id.orig_h", "id.orig_p", "id.resp_h"]
UNSET = ["local_orig", "local_resp", "tunnel_parents"]

LABELLED = [
    ("nsl-kdd/KDDTrain.zip", 125_973, "label", "normal", ["difficulty"]),
    ("nsl-kdd/KDDTrain+_20Percent.txt", 25_192, "label", "normal", ["difficulty"]),
    ("nsl-kdd/KDDTrain+_20Percent.arff", 25_192, "class", "normal", []),
    ("nsl-kdd/KDDTest+.txt", 22_544, "label", "normal", ["difficulty"]),
    ("nsl-kdd/KDDTest+.arff", 22_544, "class", "normal", []),
    ("kdd99/kddcup.data_10_percent.gz", 494_021, "label", "normal.", []),
    ("kdd99/corrected.gz", 311_029, "label", "normal.", []),
    ("unsw-nb15/UNSW_NB15_training-set.zip", 82_332, "label", "0", ["id", "attack_cat"]),
    (
        "cic-ids2017/webattacks_sample_10180.csv",
        10_180,
        "Label",
        "BENIGN",
        ["Fwd Header Length (column 35)"],
    ),
    ("cic-ddos2019/LDAP-training.parquet", 6_715, "Label", "Benign", []),
    (
        "iot-23/capture-34-1.conn.log.labeled",
        23_145,
        "label",
        "Benign",
        [*ZEEK, *UNSET, "detailed-label"],
    ),
    ("textbook/titanic_train.csv", 891, "Survived", "0", ["PassengerId", "Name", "Ticket"]),
    ("textbook/watermelon2.0.gbk.csv", 17, "好瓜", None, []),
    ("textbook/watermelon_train.tsv", 10, "好瓜", None, []),
    ("textbook/watermelon_validation.tsv", 7, "好瓜", None, []),
    ("textbook/weather.nominal.arff", 14, "play", None, []),
    ("textbook/weather.numeric.arff", 14, "play", None, []),
]


@pytest.mark.parametrize(("file", "rows", "label", "benign", "leaks"), LABELLED)
def test_a_labelled_file(file, rows, label, benign, leaks):
    encoding = "gbk" if "gbk" in file else "utf-8"
    table = read(public_file(file), encoding=encoding, label=label if "titanic" in file else None)
    schema = table.dataset.schema
    assert (len(table.dataset), schema.label, schema.benign) == (rows, label, benign)
    assert left_out(table) == leaks

    output = io.BytesIO()
    model = RuleSet(schema, (Rule((), "alert", "all"),), "ordered")
    apply(model, public_file(file), output, encoding=encoding)
    assert output.getvalue().count(b"alert,all\n") == rows


@pytest.mark.parametrize(
    ("file", "where", "rows", "leaks"),
    [
        ("zeek/conn.tsv.log", [], 141, [*ZEEK, *UNSET]),
        ("zeek/conn.json.log", [], 576, [*ZEEK, "orig_l2_addr", "resp_l2_addr"]),
        (
            "suricata/eve.json",
            ["--where", "event_type=flow"],
            3512,
            ["timestamp", "flow_id", "src_ip", "src_port", "dest_ip", "flow.start", "flow.end"],
        ),
    ],
)
def test_an_unlabelled_file(file, where, rows, leaks):
    found = json.loads(run("inspect", public_file(file), "--json", *where).stdout)
    assert (found["rows"], found["label"]) == (rows, None)
    assert {c["name"] for c in found["columns"] if c["role"] == "left out"} == set(leaks)


@pytest.mark.parametrize("log", ["zeek/conn.json.log", "suricata/eve.json"])
def test_apply_and_the_script_agree_on_raw_json(log, tmp_path):
    records = [json.loads(line) for line in public_file(log).read_text().splitlines()]
    flows = [record for record in records if record.get("event_type", "flow") == "flow"]
    labels = [f.get("history", f.get("tcp", {}).get("tcp_flags", "")) > "1" for f in flows]
    data = tmp_path / "flows.json"
    data.write_text(
        "\n".join(json.dumps(f | {"label": y}) for f, y in zip(flows, labels, strict=True))
    )
    run("train", data, "-o", tmp_path / "out")
    classify = runpy.run_path(tmp_path / "out" / "rules.py")["classify"]
    applied = csv.DictReader(io.StringIO(run("apply", tmp_path / "out", public_file(log)).stdout))
    verdicts = [row["verdict"] for row in applied]
    assert verdicts == [classify(record) for record in records]
    assert set(verdicts) == {"false", "true"}


def test_every_kind_of_suricata_event_at_once():
    assert "5,000 rows" in run("inspect", public_file("suricata/eve.json")).stdout


def test_the_other_label_of_unsw_is_a_leak_too():
    table = read(public_file("unsw-nb15/UNSW_NB15_training-set.zip"), label="attack_cat")
    assert (table.dataset.schema.benign, left_out(table)) == ("Normal", ["id", "label"])


def test_unsw_scores_what_it_honestly_can(tmp_path):
    path = public_file("unsw-nb15/UNSW_NB15_training-set.zip")
    run("train", path, "-o", tmp_path)
    rows = list(csv.DictReader(io.StringIO(run("apply", tmp_path, path, "--keep", "label").stdout)))
    assert 0.96 < sum(row["verdict"] == row["label"] for row in rows) / len(rows) < 0.99
