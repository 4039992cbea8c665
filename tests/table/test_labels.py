import polars as pl
import pytest

import rulegen
from rulegen.errors import InputError
from rulegen.table import read_labelled
from tests.support.tables import column, read


def labelled(labels, name="label", **options):
    return read(pl.DataFrame({name: labels, "x": range(len(labels))}), **options)


@pytest.mark.parametrize(
    "name", ["label", " Label", "CLASS", "target", "Attack_type", "isAttack", "traffic_label"]
)
def test_the_label_is_found_by_name(name):
    assert labelled(["a", "b"], name).dataset.schema.label == name.strip()


def test_a_name_that_features_also_have_needs_a_benign_class():
    frame = pl.DataFrame({"Action": ["allow", "deny"], "x": [1, 2], "kind": ["a", "b"]})
    assert read(frame).dataset.schema.label == "Action"
    assert read(frame.with_columns(Action=pl.Series(["get", "put"]))).dataset.schema.label == "kind"


def test_otherwise_it_is_the_last_column_and_that_is_said():
    table = read(pl.DataFrame({"flow_label": [5, 6], "kind": ["01", "2"]}))
    assert table.dataset.schema.classes == ("01", "2")
    assert ("label-guessed", "kind") in [(notice.kind, notice.column) for notice in table.notices]


@pytest.mark.parametrize("last", [[0.5, 1.5] * 25, list(range(50)), ["10.0.0.1", "10.0.0.2"] * 25])
def test_a_measurement_is_not_taken_for_a_label(last):
    with pytest.raises(InputError, match="Name the label with --label"):
        read(pl.DataFrame({"x": range(50), "last": last}))


def test_a_misspelt_label_gets_a_suggestion():
    with pytest.raises(InputError, match=r"no column 'lable' for --label\. Did you mean 'label'"):
        labelled(["a", "b"], label="lable")


@pytest.mark.parametrize(
    "benign", ["benign", "BENIGN", "normal.", "allow", "Accept", "正常", "BenignTraffic"]
)
def test_the_benign_class_is_known_by_name_though_attacks_outnumber_it(benign):
    schema = labelled(["dos", "dos", benign]).dataset.schema
    assert schema.benign == schema.default == benign


@pytest.mark.parametrize(
    ("name", "labels", "benign"),
    [
        ("label", [1, 1, 0], "0"),
        ("label", ["1.0", "0.0"], "0.0"),
        ("is_attack", [True, False], "false"),
        ("is_benign", [0, 1], "1"),
        ("label", [0, 1, 2], None),
        ("label", ["abnormal", "dos"], None),
        ("attack_type", ["None", "NULL"], "None"),
    ],
)
def test_other_benign_classes(name, labels, benign):
    assert labelled(labels, name).dataset.schema.benign == benign


def test_the_commonest_class_is_only_the_default():
    table = labelled(["web", "dos", "dos"])
    assert (table.dataset.schema.default, table.dataset.schema.benign) == ("dos", None)
    with pytest.raises(InputError, match=r"--binary needs.*--benign: 'dos', 'web'"):
        labelled(["web", "dos", "dos"], binary=True)


def test_several_benign_values_become_one_verdict():
    table = labelled(["web", "mail", "dos", "scan"], benign=["Web", "mail"])
    assert column(table, "label") == ["web", "web", "dos", "scan"]
    table = labelled(["web", "mail", "dos", "scan"], benign=["web", "mail"], binary=True)
    assert column(table, "label") == ["web", "web", "attack", "attack"]


def test_a_benign_value_that_no_row_has():
    with pytest.raises(InputError, match="Did you mean 'normal'"):
        labelled(["normal", "dos"], benign=["nromal"])


def test_rows_without_a_label_are_left_out_and_counted():
    table = labelled(["normal", "", None, "?", "n/a", "-", "NULL", "None"])
    assert column(table, "label") == ["normal", "NULL", "None"]
    assert table.unlabelled == 5
    assert table.dataset.ranked("x").levels.tolist() == [0, 6, 7]


def test_a_dash_is_a_class_where_it_may_stand_for_benign():
    assert column(labelled(["-", "C&C"]), "label") == ["-", "C&C"]
    assert column(labelled(["", "dos"], benign=[""]), "label") == ["benign", "dos"]


@pytest.mark.parametrize("labels", [["DoS", "dos", "DoS ", "ok"], ["ok", "dos", "DoS ", "DoS"]])
def test_the_commonest_spelling_survives_in_any_order(labels):
    assert labelled(labels).dataset.schema.classes == ("DoS", "ok")


@pytest.mark.parametrize(
    ("labels", "message"), [(["a", "A"], "only one class"), (["", "?"], "No row has a label")]
)
def test_too_few_classes(labels, message):
    with pytest.raises(InputError, match=message):
        labelled(labels)


@pytest.mark.parametrize(
    ("binary", "classes"),
    [
        (False, ["normal", "normal", "normal", "dos", "worm"]),
        (True, ["normal"] * 3 + ["attack"] * 2),
    ],
)
def test_new_labels_are_folded_as_training_folded_its_own(binary, classes):
    schema = labelled(
        ["normal", "web", "dos"], benign=["normal", "web"], binary=binary
    ).dataset.schema
    new = pl.DataFrame({"x": range(6), "Class": ["Normal.", "WEB", "benign", "DoS", "worm", ""]})
    dataset, inputs = read_labelled(new, schema, schema.features)
    assert [dataset.labels.value(row) for row in range(len(dataset))] == classes
    assert inputs[0].rows == 6


@pytest.mark.parametrize(
    ("times", "order"),
    [
        ([30.5, 2, 100], [1, 0, 2]),
        (["2024-01-02T01:00:00+0200", "2024-01-01 23:30:00Z", "2024-01-01"], [1, 2, 0]),
        (["13/1/2024 9:05", "2/2/2024 1:00 AM", "13/1/2024 10:00"], [0, 2, 1]),
        (["7/7/2017 1:00 PM", "7/7/2017 12:30 AM", "7/7/2017 12:30 PM"], [2, 0, 1]),
        (["9:59:59.5", "10:00:00", None], [0, 1, 2]),
    ],
)
def test_split_time_orders_rows_by_time(times, order):
    frame = pl.DataFrame({"t": times, "x": [1, 2, 3], "label": [0, 1, 0]}, strict=False)
    table = read(frame, split_time="t")
    assert table.times.ranks.tolist() == order
    assert list(table.dataset.schema.by_name) == ["x"]


@pytest.mark.parametrize(
    ("times", "message"),
    [(["1/2/2024", "2/1/2024"], "day or the month"), (["soon", "late"], "needs numbers")],
)
def test_times_with_no_one_order_are_refused(times, message):
    with pytest.raises(InputError, match=message):
        read(pl.DataFrame({"t": times, "x": [1, 2], "label": [0, 1]}), split_time="t")


def test_groups_and_weights_are_no_features():
    frame = pl.DataFrame({"site": ["b", "a"], "w": [0.5, 2.0], "x": [-1, 2], "label": [0, 1]})
    table = read(frame, split_by="site", weight="w")
    assert list(table.dataset.schema.by_name) == ["x"]
    assert (table.groups.ranks.tolist(), table.dataset.weights.tolist()) == ([1, 0], [0.5, 2])
    with pytest.raises(InputError, match="none negative"):
        read(frame, weight="x")


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (
            ["flow=From-Normal-V1-DNS", "flow=To-Normal-V1-NTP", "flow=Botnet", "flow=Background"],
            ["benign", "benign", "flow=Botnet"],
        ),
        (["-", "Okiru", "PartOfAHorizontalPortScan"], ["-", "Okiru", "PartOfAHorizontalPortScan"]),
        (["Benign", "Malicious", "Unknown", "Background"], ["Benign", "Malicious"]),
        (["Benign", "Unknown attack", "No Label", "NeedManualLabel"], ["Benign", "Unknown attack"]),
        (
            ["normal", "not normal", "normal-rate scan"],
            ["normal", "not normal", "normal-rate scan"],
        ),
        (["benign", "unknown"], ["benign", "unknown"]),
        (["0", "1", "-"], ["0", "1"]),
    ],
)
def test_the_first_is_benign_and_what_nobody_judged_has_no_label(labels, classes):
    table = labelled(labels)
    assert (table.schema.benign, column(table, "label")) == (classes[0], classes)
    again, _ = read_labelled(pl.DataFrame({"label": labels}), table.schema, [])
    assert [again.labels.value(row) for row in range(len(again))] == classes


def test_new_labels_that_training_never_saw_are_read_by_the_same_words():
    schema = labelled([0, 1]).schema
    new = pl.DataFrame({"label": ["From-Normal-V9", "No Label", "Background", "Worm"]})
    dataset, _ = read_labelled(new, schema, [])
    assert [dataset.labels.value(row) for row in range(len(dataset))] == ["0", "Worm"]


def test_a_label_column_with_no_label_is_as_none():
    found = rulegen.inspect(pl.DataFrame({"x": [1, 2], "label": ["", "No Label"]}))
    assert (found.label, found.classes, found.columns[0].distinct) == (None, {}, 2)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Hits", [1 + row % 12 for row in range(120)]),
        ("retries", [row % 4 for row in range(120)]),
        ("ip_proto", [6, 17] * 60),
        ("kind", ["ack"] * 90 + [f"segment {row}" for row in range(30)]),
        ("Info", ["ack", "syn"] * 60),
    ],
)
def test_a_count_or_free_text_is_not_taken_for_a_label(name, values):
    with pytest.raises(InputError, match=r"--label\. If there is none.*benign=office"):
        read(pl.DataFrame({"x": range(120), name: values}))


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("y", 12),
        ("Cover_Type", 7),
        ("species", 3),
        ("analysis", 3),
        ("severity", 7),
        ("is_port_scan", 2),
        ("MALICIOUS_PACKET", 2),
    ],
)
def test_numbered_classes_in_the_last_column_are_still_a_label(name, codes):
    frame = pl.DataFrame({"x": range(120), name: [row % codes for row in range(120)]})
    assert len(read(frame).schema.classes) == codes


@pytest.mark.parametrize("other", ["cs1Label", "flexString1Label", "longest_label"])
def test_not_every_name_that_ends_in_label_is_one(other):
    frame = pl.DataFrame({"act": ["allow", "deny"] * 3, other: ["a", "b", "b"] * 2})
    assert read(frame).schema.label == "act"
