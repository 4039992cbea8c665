import csv
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import polars as pl
import pytest

import rulegen
from tests.support.commands import run
from tests.support.tables import save

POLICY = """
format: rulegen/2
default: benign
features: {state: {type: category}, bytes: {type: number}}
alerts: {time: ts, by: [src], every: 60}
rules:
  - id: sweep
    if: [{feature: state, in: [S0]}, {feature: bytes, le: 100}]
    then: scan
    alert: {at_least: 2}
"""
HEADER = "ts,src,state,bytes,uid\n"
ROWS = ["61.5,=a,S0,40,u1\n", "70,b,S0,40,u2\n", "90,=a,SF,40,u3\n", "119,=a,S0,40,u1\n"]


@pytest.fixture
def policy(tmp_path):
    return save(tmp_path, POLICY, "rules.yaml")


@pytest.fixture
def log(tmp_path):
    return save(tmp_path, HEADER + "".join(ROWS), "log.csv")


def table(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_an_alert_has_its_times_and_an_example_and_is_safe_in_a_spreadsheet(policy, log):
    assert run("alerts", policy, log, "--keep", "uid", "--keep", "src").stdout == (
        "verdict,rule,start,hits,src,first,last,example,uid\n"
        "scan,sweep,60,2,'=a,1970-01-01T00:01:01.500Z,1970-01-01T00:01:59Z,state=S0 bytes=40,u1\n"
    )


@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl"])
def test_other_formats_keep_numbers_and_text_as_they_are(name, policy, log, tmp_path):
    run("alerts", policy, log, "-o", tmp_path / name)
    read = pl.read_parquet if name.endswith("parquet") else pl.read_ndjson
    assert read(tmp_path / name).select("start", "hits", "src").rows() == [(60, 2, "=a")]


def test_a_folder_of_files_counts_as_one(policy, log, tmp_path):
    (folder := tmp_path / "logs").mkdir()
    for name, row in zip("dcba", ROWS, strict=True):
        save(folder, HEADER + row, f"{name}.csv")
    assert run("alerts", policy, folder).stdout == run("alerts", policy, log).stdout


def test_a_frame_with_timestamps_and_numbers_as_keys(policy):
    times = [datetime(2026, 3, 1, 0, 0, second, tzinfo=UTC) for second in (1, 59)]
    frame = pl.DataFrame({"ts": times, "src": [80.0, 80.0], "state": "S0", "bytes": 1})
    found = rulegen.alerts(policy, frame.to_pandas())
    assert found.select("start", "src", "first", "last").rows() == [(1772323200, "80", *times)]


def test_overrides_set_an_allow_list_and_the_keys(policy, log, tmp_path):
    allow = save(tmp_path, "rules: [{if: [{feature: uid, in: [u2]}], then: benign}]", "a.yaml")
    keys = save(tmp_path, "alerts: {time: ts, by: [], every: 3600}\nrules: []", "b.yaml")
    assert table(run("alerts", policy, log, "--overrides", keys))[0]["hits"] == "3"
    assert (
        table(run("alerts", policy, log, "--overrides", keys, "--overrides", allow))[0]["hits"]
        == "2"
    )


def test_a_key_named_as_one_of_our_columns_gives_way(tmp_path):
    policy = save(tmp_path, POLICY.replace("[src]", "[Hits]"), "rules.yaml")
    (alert,) = table(
        run("alerts", policy, "-", stdin=HEADER.replace("src", "hits") + "".join(ROWS))
    )
    assert (alert["hits"], alert["input_Hits"]) == ("2", "'=a")


@pytest.mark.parametrize("piped", [False, True])
def test_no_rows_give_a_header(piped, policy, tmp_path):
    data = "-" if piped else save(tmp_path, HEADER, "empty.csv")
    assert run("alerts", policy, data, stdin=HEADER).stdout.startswith(
        "verdict,rule,start,hits,src,"
    )


@pytest.mark.parametrize(
    ("in_policy", "in_log", "message"),
    [
        (("alerts:", "# alerts:"), ("", ""), "does not say how hits become alerts"),
        (("", ""), ("ts,", "when,"), "no column 'ts'"),
        (("", ""), ("src,", "source,"), "no column 'src'"),
        (("", ""), ("70,", "noon,"), "line 3, column 'ts'"),
    ],
)
def test_what_cannot_be_counted_is_refused(in_policy, in_log, message, tmp_path):
    policy = save(tmp_path, POLICY.replace(*in_policy), "rules.yaml")
    log = save(tmp_path, (HEADER + "".join(ROWS)).replace(*in_log), "log.csv")
    assert message in run("alerts", policy, log, status=2).stderr


def test_late_rows_from_a_pipe_are_counted_and_a_file_gets_the_totals(policy, tmp_path):
    text = HEADER + ROWS[0] + "9000,c,SF,1,u\n" * 3 + ROWS[3]
    result = run("alerts", policy, "-", stdin=text)
    assert (table(result), "1 row so far came more than 3,600" in result.stderr) == ([], True)
    assert "They hold 1 hit." in result.stderr
    quiet = run("alerts", policy, "-", stdin=text.replace(ROWS[3], ROWS[2]))
    assert "None was a hit" in quiet.stderr
    patient = run("alerts", policy, "-", "--lateness", 9000, stdin=text)
    assert (len(table(patient)), patient.stderr) == (1, "")
    run("alerts", policy, "-", "-o", tmp_path / "all.csv", stdin=text + ROWS[3])
    assert pl.read_csv(tmp_path / "all.csv")["hits"].to_list() == [3]


def test_an_alert_is_printed_while_the_pipe_is_still_open(policy):
    command = [sys.executable, "-m", "rulegen", "alerts", policy, "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process, ThreadPoolExecutor() as pool:
        try:
            print(HEADER + "".join(ROWS), end="", file=process.stdin, flush=True)
            lines = [pool.submit(process.stdout.readline).result(timeout=60) for _ in range(2)]
        finally:
            process.stdin.close()
    assert lines[1].startswith("scan,sweep,60,2,")


def test_a_key_that_is_a_feature_is_found_under_its_source_as_in_rules_py(tmp_path):
    text = POLICY.replace("features: {", "features: {src: {type: category, source: Host}, ")
    policy, module = save(tmp_path, text, "rules.yaml"), {}
    records = [{"ts": 61, "Host": host, "state": "S0", "bytes": 40} for host in "aab"]
    exec(rulegen.export(policy, "python"), module)
    expected = [{"verdict": "scan", "rule": "sweep", "start": 60, "hits": 2, "src": "a"}]
    assert list(module["alerts"](records)) == expected
    assert rulegen.alerts(policy, records).select(*expected[0]).to_dicts() == expected
