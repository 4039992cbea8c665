import csv
import io
import json
import runpy
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl
import pytest

import rulegen
from tests.support.commands import run
from tests.support.tables import NAMES, as_records, as_text, flow_rows, save

POLICY = """
format: rulegen/1
label: label
form: ordered
default: normal
features:
  dst_port: {type: number}
  duration: {type: number}
  service: {type: category}
rules:
  - id: backdoor
    if: [{feature: dst_port, gt: 4443.5, le: 4444.5}]
    then: attack
  - id: odd
    if: [{feature: service, in: ["080", "1"]}]
    then: "=odd"
"""
ROWS = flow_rows()
VERDICTS = [["attack", "backdoor"] if row[1] == "4444" else ["normal", ""] for row in ROWS]


@pytest.fixture
def policy(tmp_path):
    return save(tmp_path, POLICY, "rules.yaml")


def applied(policy, text, *options):
    return list(csv.reader(io.StringIO(run("apply", policy, "-", *options, stdin=text).stdout)))


def test_a_row_for_each_row_in_order(policy, small_blocks):
    assert applied(policy, as_text(ROWS)) == [["verdict", "rule"], *VERDICTS]


def test_only_the_used_columns_are_needed_and_parsed(policy):
    text = "SERVICE,duration, dst_port\n080,12kB,1\n80,,0x115c\n,,\n"
    assert applied(policy, text)[1:] == [["'=odd", "odd"], ["attack", "backdoor"], ["normal", ""]]


def test_a_table_with_no_rows_gets_a_header(policy):
    assert applied(policy, as_text([]), "--keep", "proto") == [["verdict", "rule", "proto"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dstport,service\n1,a\n", "no column 'dst_port' for the rules. Did you mean 'dstport'?"),
        ("1,2\n3,4\n", "name its 2 columns with --names"),
        ("dst_port,service\n1,a\n12kB,a\n", "stdin, line 3, column 'dst_port': '12kB'"),
        ('{"port": 1}\n', "No record has any of the policy's keys"),
    ],
)
def test_bad_input_writes_no_verdict(policy, text, message):
    result = run("apply", policy, "-", stdin=text, status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_a_json_key_that_never_comes_is_a_warning(policy):
    result = run("apply", policy, "-", stdin='{"stats": 1}\n{"dst_port": 4444}\n')
    assert result.stdout == "verdict,rule\nnormal,\nattack,backdoor\n"
    assert "No record has the key 'service'" in result.stderr


def test_a_pipe_that_stays_open_is_warned_of_a_key_that_has_not_come(policy):
    command = [sys.executable, "-m", "rulegen", "apply", policy, "-"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with ThreadPoolExecutor(1) as waiting, subprocess.Popen(command, text=True, **pipes) as process:
        try:
            print('{"dst_port": 1, "servce": "dns"}\n' * 1000, file=process.stdin, flush=True)
            warning = waiting.submit(process.stderr.readline).result(timeout=60)
        finally:
            process.stdin.close()
    assert "has the key 'service', so it is missing. Did you mean 'servce'?" in warning


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_wait_on_a_quiet_pipe(policy, stop):
    command = [sys.executable, "-m", "rulegen", "apply", policy, "-"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, text=True, preexec_fn=heed_ctrl_c, **pipes) as process:
        print("dst_port,service\n1,a", file=process.stdin, flush=True)
        process.stdout.readline()
        time.sleep(0.5)  # for it to be waiting again
        process.send_signal(stop)
        assert process.wait(timeout=30) == 130
        assert process.stderr.read() == "Error: Interrupted.\n"


def test_keep_copies_cells_but_never_a_formula(policy):
    cells = ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "-1", "-1.5e3", "-", "080", "a\nb"]
    text = io.StringIO()
    csv.writer(text).writerows([["dst_port", "service", "=x"], *([1, "a", cell] for cell in cells)])
    header, *rows = applied(policy, text.getvalue(), "--keep", "=x")
    assert header == ["verdict", "rule", "'=x"]
    assert [row[2] for row in rows] == [f"'{cell}" for cell in cells[:5]] + cells[5:]


def test_kept_columns_never_collide_with_ours(policy):
    text = "Verdict,rule,input_rule,dst_port,service\na,b,c,4444,x\n"
    keep = ["--keep", "Verdict", "--keep", "rule", "--keep", "input_rule"]
    assert applied(policy, text, *keep) == [
        ["verdict", "rule", "input_Verdict", "input_input_rule", "input_rule"],
        ["attack", "backdoor", "a", "b", "c"],
    ]


def test_alerts_only(policy):
    alerts = applied(policy, as_text(ROWS), "--alerts-only", "--keep", "duration")[1:]
    assert alerts == [["attack", "backdoor", row[2]] for row in ROWS if row[1] == "4444"]


@pytest.mark.parametrize(
    ("name", "read"),
    [("v.csv", pl.read_csv), ("v.parquet", pl.read_parquet), ("v.jsonl", pl.read_ndjson)],
)
def test_output_formats(policy, name, read, tmp_path, small_blocks):
    run("apply", policy, save(tmp_path, as_text(ROWS)), "-o", tmp_path / name)
    assert read(tmp_path / name).rows() == [(verdict, rule or None) for verdict, rule in VERDICTS]


def test_a_failed_run_leaves_the_earlier_output(policy, tmp_path, small_blocks):
    output = save(tmp_path, "earlier", "verdicts.csv")
    run("apply", policy, save(tmp_path, as_text([*ROWS, ["x"] * 5])), "-o", output, status=2)
    assert output.read_text() == "earlier"


def test_the_output_never_replaces_an_input(policy, tmp_path):
    data = save(tmp_path, as_text(ROWS))
    for output in (data, policy):
        assert "replace an input" in run("apply", policy, data, "-o", output, status=2).stderr


@pytest.mark.parametrize(
    "exchanges",
    [
        [
            ("dst_port,service\n4444,a\n", "attack"),
            ("1,a\n", "normal"),
            ("service,dst_port\na,4444\n", "attack"),
        ],
        [('{"dst_port": 4444}\n', "attack"), ('{"service": "ssh"}\n', "normal")],
        [
            ("#separator \\x09\n#fields\tdst_port\tservice\n4444\t-\n", "attack"),
            (
                "#close\tnow\n#separator \\x09\n#fields\tts\tservice\tdst_port\n4444\t-\t1\n",
                "normal",
            ),
        ],
    ],
    ids=["csv", "json", "zeek"],
)
def test_each_line_is_answered_as_it_arrives_and_after_a_rotation(policy, exchanges):
    command = [sys.executable, "-m", "rulegen", "apply", policy, "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with ThreadPoolExecutor(1) as waiting, subprocess.Popen(command, **pipes) as process:
        verdicts = (row["verdict"] for row in csv.DictReader(process.stdout))
        try:
            for sent, verdict in exchanges:
                process.stdin.write(sent)
                assert waiting.submit(next, verdicts).result(timeout=60) == verdict
        finally:
            process.stdin.close()
    assert process.returncode == 0


def test_predict_takes_any_table(policy):
    rules, records = rulegen.load(policy), as_records(ROWS)
    frame = pl.DataFrame(records).select("dst_port", "duration", "service")
    for table in (records, frame, frame.to_pandas(), frame.to_numpy(), frame.rows()):
        assert rules.predict(table).tolist() == [verdict for verdict, _ in VERDICTS]
    assert rules.predict(frame[:0]).tolist() == []
    assert rules.predict(np.array([[1.0, 2.0, 1.0]])).tolist() == ["=odd"]


def test_a_tree_names_its_leaves_and_agrees_with_the_script(tmp_path):
    names = [f" {name}" for name in NAMES]
    data = save(tmp_path, as_text(ROWS, names, ";").replace(".", ","))
    run("train", data, "-o", tmp_path / "out")
    classify = runpy.run_path(tmp_path / "out" / "rules.py")["classify"]
    with data.open() as file:
        verdicts = [classify(record) for record in csv.DictReader(file, delimiter=";")]
    leaves = applied(tmp_path / "out" / "tree.json", data.read_text())[1:]
    assert [verdict for verdict, _ in leaves] == verdicts
    assert [row[0] for row in applied(tmp_path / "out", data.read_text())[1:]] == verdicts
    assert set(verdicts) == {"attack", "normal"}
    assert all(leaf.startswith("leaf-") for _, leaf in leaves)


def test_inspect_shows_columns_and_classes():
    text = 'id,size,"a\x1b[2Jb",label\n1,5,x,normal\n2,-,y,dos\n3,5,x,normal\n4,6,x,normal\n'
    lines = [" ".join(line.split()) for line in run("inspect", "-", stdin=text).stdout.splitlines()]
    assert "id number 0.0% 4 left out (it is a row counter or unique id)" in lines
    assert "size number 25.0% 2 0.811 1.000 0.375 feature" in lines
    assert r"a\x1b[2Jb category 0.0% 2 0.811 1.000 0.375 feature" in lines
    assert "normal 3 75.00% benign" in lines
    found = json.loads(run("inspect", "-", "--json", stdin=text).stdout)
    assert (found["label"], found["classes"]) == ("label", {"normal": 3, "dos": 1})
    assert found["columns"][1]["missing"] == 0.25


def test_overrides_replace_the_policys_own_and_all_of_them_count(policy, tmp_path):
    rule = "rules: [{{id: {0}, if: [{{feature: host, in: [{0}]}}], then: Normal}}]"
    first, second = (save(tmp_path, rule.format(host), f"{host}.yaml") for host in "ab")
    text = "host,dst_port,service\na,4444,\nb,4444,\nc,4444,\n"
    found = applied(policy, text, "--overrides", first, "--overrides", second)
    assert found[1:] == [["normal", "a"], ["normal", "b"], ["attack", "backdoor"]]


def test_the_policys_where_holds_until_another_is_given(tmp_path):
    where = "where: [{feature: duration, in: [1]}]\n"
    policy = save(tmp_path, POLICY.replace("rulegen/1", "rulegen/2") + where, "rules.yaml")
    text = "duration,dst_port,service\n1,4444,\n2,4444,\n"
    assert applied(policy, text)[1:] == [["attack", "backdoor"], ["normal", ""]]
    assert applied(policy, text, "--where", "duration=2")[1:] == [["attack", "backdoor"]]


def test_a_learned_policy_with_no_benign_class_hides_no_rows(tmp_path):
    rows = save(tmp_path, "x,label\n" + "1,mirai\n" * 30 + "2,office\n" * 10)
    run("train", rows, "-o", tmp_path / "out")
    run("apply", tmp_path / "out", rows)
    for command in (["apply", "--alerts-only"], ["alerts"]):
        assert "--benign" in run(*command, tmp_path / "out", rows, status=2).stderr
