"""What real logs hold: stray quotes, escapes, mixed records, lists and shortened counts."""

import io
import json
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rulegen.errors import InputError
from rulegen.model import Feature, Schema
from rulegen.table import AlertColumns, ReadOptions, read_batches, with_where
from rulegen.table.chunk import TEXT
from rulegen.table.reading import read_chunks
from tests.support.tables import NAMES, as_text, cells, column, flow_rows, read, save


@pytest.mark.parametrize("count", [8, 300])
@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize(("opened", "closed"), [(0, 0), (3, 3), (4, 4), (3, 0), (0, 4)])
@pytest.mark.parametrize("later", ['"cut', 'inch"', '"', '"whole"'])
@pytest.mark.parametrize("gap", [1, 4])
def test_a_stray_quote_swallows_no_rows(count, separator, opened, closed, later, gap, tmp_path):
    rows = flow_rows(count)
    rows[2][opened], rows[2 + gap][closed] = '"Mozilla/5.0 (cut', later
    with pytest.raises(InputError, match="line 4: A quote opens here"):
        cells(save(tmp_path, as_text(rows, separator=separator)))


@pytest.mark.parametrize("count", [8, 300])
@pytest.mark.parametrize(
    "text", ["a\nb", 'GET /\r\nHost: ""x""\r\n\r\n', "a,b\nc,d,e,f,g\nh,i,j,k"]
)
@pytest.mark.parametrize("padding", ["", " "])
def test_a_cell_of_several_lines_still_reads(count, text, padding, tmp_path):
    rows = flow_rows(count)
    rows[2][3] = f'"{text}"{padding}'
    found = cells(save(tmp_path, as_text(rows)))
    assert (len(found), found[2]["service"]) == (count, text.replace('""', '"') + padding)


def test_iis_has_no_quoted_cells(tmp_path):
    head = "#Software: Microsoft Internet Information Services 10.0\n#Fields: query status\n"
    found = cells(save(tmp_path, head + '"><script> 404\nq="a 200\n'))
    assert [row["query"] for row in found] == ['"><script>', 'q="a']


def test_other_w3c_logs_do(tmp_path):
    found = cells(save(tmp_path, '#Fields: cs(User-Agent) status\n"Mozilla 5" 200\n'))
    assert found == [{"cs(User-Agent)": "Mozilla 5", "status": "200"}]


ZEEK_TWINS = [
    ("string", r"\\pipe\\svcctl", "\\pipe\\svcctl"),
    ("string", r"a\x09b\\x09", "a\tb\\x09"),
    ("string", r"\x2d", "-"),
    ("string", r"caf\xc3\xa9 \xff\x00", "café \\xff\\x00"),
    ("set[string]", r"a\x3bb;c,d", ["a;b", "c,d"]),
    ("vector[interval]", "60.000000;0.500000", [60.0, 0.5]),
    ("vector[count]", "1;-;3", [1, None, 3]),
    ("vector[bool]", "T;F", [True, False]),
]


@pytest.mark.parametrize("count", [1, 99])
@pytest.mark.parametrize(("kind", "written", "value"), ZEEK_TWINS)
def test_zeek_logs_read_as_their_json_does(count, kind, written, value, tmp_path):
    head = f"#separator \\x09\n#set_separator\t;\n#path\tx\n#fields\tn\tv\n#types\tcount\t{kind}\n"
    log = save(tmp_path, head + f"1\t{written}\n" * count)
    twin = save(tmp_path, (json.dumps({"n": 1, "v": value}) + "\n") * count, "twin.json")
    assert cells(log) == cells(twin)


@pytest.mark.parametrize(
    ("text", "logsource"),
    [
        ("#separator \\x09\n#path\tdns\n#fields\tquery\na\n", "zeek/dns"),
        ('{"id.resp_p": 80, "conn_state": "SF"}', "zeek/conn"),
        ('{"timestamp": 1, "flow_id": 2, "event_type": "flow"}', "suricata/eve"),
        (as_text(flow_rows(3)), None),
    ],
)
def test_a_header_says_which_log_it_is(text, logsource, tmp_path):
    _, chunk = next(read_chunks(save(tmp_path, text), ReadOptions(), lambda header: {}))
    assert chunk.header.logsource == logsource


ARFF = "@relation r\n@attribute n real\n@attribute v string\n@attribute class {a,b}\n@data\n"


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize(
    ("row", "value"),
    [
        ("1,x,a % it's seen twice", "x"),
        ("1,'5% \"x\"',a", '5% "x"'),
        ('1, "x y" ,a', "x y"),
        (r"1,'x\ty\n\\\'\101',a", "x\ty\n\\'A"),
        ("1\t'x,y'\ta", "x,y"),
        ("1,x y,a", "x y"),
        ("1,080,a", "080"),
    ],
)
def test_arff_reads_as_weka_reads_it(count, row, value, tmp_path):
    table = read(save(tmp_path, ARFF + f"{row}\n2,'80',b\n" * count))
    assert column(table, "v") == [value, "80"] * count
    assert table.dataset.schema.classes == ("a", "b")


def test_arff_rows_have_weights(tmp_path):
    path = save(tmp_path, ARFF + "1,x,a,{5}\n2,y,b\n3,z,b {0.5} % rare\n")
    ((_, chunk),) = read_chunks(path, ReadOptions(), lambda h: {c.key: TEXT for c in h})
    assert chunk.columns[chunk.header.weights].to_list() == ["5", "1", "0.5"]


@pytest.mark.parametrize(
    ("line", "record"),
    [
        (
            r'a=1 msg="say \"b=2\", twice" user="D\\x" url=/?q=1&r=2 none=',
            {"a": "1", "msg": 'say "b=2", twice', "user": "D\\x", "url": "/?q=1&r=2", "none": ""},
        ),
        (
            "2024-03-01T10:00:00+01:00 fw kernel[7]: [ 12.5] [DROP] IN=eth0 OUT= LEN=60 DF "
            "RES=0x00 ACK SYN LEN=40",
            {"timestamp": "2024-03-01T10:00:00+01:00", "prefix": "kernel: [DROP]", "IN": "eth0"}
            | {"syslog_host": "fw"}
            | {"OUT": "", "LEN": "60", "RES": "0x00", "DF": "true", "ACK": "true", "SYN": "true"},
        ),
        (
            "CEF:0|Maker|Wall|1|100|Scan|5|src=10.0.0.1 msg=port scan, again dpt=22",
            {"prefix": "CEF:0|Maker|Wall|1|100|Scan|5|", "src": "10.0.0.1"}
            | {"msg": "port scan, again", "dpt": "22"},
        ),
        (
            "time=1|product=VPN-1 & Wall|rule=a|b|action=Drop|",
            {"time": "1", "product": "VPN-1 & Wall", "rule": "a|b", "action": "Drop"},
        ),
    ],
)
def test_pairs_as_devices_write_them(line, record, tmp_path):
    assert cells(save(tmp_path, line)) == [record]


@pytest.mark.parametrize("start", ["sensor=a site=b day=1\nport,note\n", ""])
def test_a_table_that_holds_pairs_is_still_a_table(start, tmp_path):
    found = cells(save(tmp_path, start + "80,x a=1 b=2 c=3\n443,y a=1 b=2 c=3\n"))
    assert [next(iter(row.values())) for row in found] == ["80", "443"]


def test_a_record_with_a_list_of_objects_is_no_wrapper(tmp_path):
    record = json.dumps({"port": 53, "answers": [{"ttl": 1}, {"ttl": 2}]}) + "\n"
    assert [row["port"] for row in cells(save(tmp_path, record * 2))] == ["53", "53"]
    alone = json.dumps(dict.fromkeys("abcde", 1) | json.loads(record))
    assert [row["port"] for row in cells(save(tmp_path, alone))] == ["53"]


def test_a_json_document_may_be_one_long_line(tmp_path, monkeypatch, small_blocks):
    monkeypatch.setattr("rulegen.table.limits.LINE_BYTES", 3000)
    records = [{"n": n} for n in range(9999)]
    for document in (records, {"Records": records}):
        assert len(cells(save(tmp_path, json.dumps(document)))) == len(records)


def mixed_log(folder, traffic_every):
    kinds = [["TRAFFIC", 443, 70], ["SYSTEM", "note"], ["THREAT", 22, "sig", "high", 3]]
    rows = [[n, *kinds[1 + n % 2 if n % traffic_every else 0]] for n in range(1, 601)]
    return save(folder, as_text(rows, None))


@pytest.mark.parametrize("every", [2, 5, 150])
def test_where_picks_one_kind_of_record_from_a_mixed_log(every, tmp_path, small_blocks):
    path, where = mixed_log(tmp_path, every), ["column_2=TRAFFIC"]
    assert [row["column_4"] for row in cells(path, where=where)] == ["70"] * (600 // every)
    schema = with_where(Schema("label", (Feature("column_4", "number"),), ("a",), "a"), where)
    included = [row for b in read_batches(path, schema, schema.features) for row in b.included]
    assert included == [n % every == 0 for n in range(1, 601)]
    with pytest.raises(InputError, match=r"The row has .* mixes kinds of record.*--where"):
        cells(path)


@pytest.mark.parametrize("row", [["tcp", 80, 1, "dns"], ["tcp", 80]])
def test_where_does_not_excuse_a_row_that_it_may_pick(row, tmp_path):
    with pytest.raises(InputError, match="line 12: The row has"):
        cells(save(tmp_path, as_text([*flow_rows(10), row])), where=["service=dns"])


@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("ab", ["6", "17", "1,17", "6"]),
        ("ab", ["64,61", "64,60", "64,61,60", *["64,61"] * 20]),
        (["ip.ttl", "b"], ["64,61", "64,60"]),
    ],
)
def test_lists_of_numbers_are_no_decimals(names, values, tmp_path):
    rows = [[value, "xy"[i % 2]] for i, value in enumerate(values * 5)]
    with pytest.raises(InputError, match=r"column '.*': .*(repeated field|not a number)"):
        read(save(tmp_path, as_text(rows, names, "\t")), label="b")


@pytest.mark.parametrize("values", [["0", "0", "0", "2,5"], ["3", "7", "9", "1,05"]])
def test_a_few_decimal_commas_can_be_beyond_doubt(values, tmp_path):
    rows = [[value, "xy"[i % 2]] for i, value in enumerate(values)]
    table = read(save(tmp_path, as_text(rows, ["x", "label"], ";")))
    assert column(table, "x") == [float(value.replace(",", ".")) for value in values]


@pytest.mark.parametrize("every", [2, 70])
def test_counts_that_nfdump_shortened(every, tmp_path):
    sizes = {n: (f"{n}.4 M", n * 10**6 + 400_000) for n in range(0, 140, every)} | {
        1: ("1.1 G", 1.1e9)
    }
    pairs = [sizes.get(n, (str(n), n)) for n in range(140)]
    rows = [[f"{text:>8}", "ab"[n % 3 > 0]] for n, (text, _) in enumerate(pairs)]
    table = read(save(tmp_path, as_text(rows, ["Bytes", "label"])), keep=["Bytes"])
    assert column(table, "Bytes") == [number for _, number in pairs]


def test_parquet_with_an_offset_and_wide_decimals(tmp_path):
    zone = timezone(timedelta(hours=5, minutes=30))
    columns = {
        "wide": pa.array([Decimal("1.50")], pa.decimal256(60, 2)),
        "ts": pa.array([datetime(2024, 1, 1, 5, 30, tzinfo=zone)], pa.timestamp("s", "+05:30")),
        "narrow": pa.array([Decimal("2.50")], pa.decimal256(9, 2)),
    }
    pq.write_table(pa.table(columns), tmp_path / "flows.parquet")
    ((wide, time, narrow),) = (row.values() for row in cells(tmp_path / "flows.parquet"))
    assert (wide, narrow) == ("1.50", "2.50")
    assert pd.Timestamp(time) == pd.Timestamp("2024-01-01T00:00Z")


def test_a_closed_stdin(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(InputError, match="stdin: It is closed"):
        read("-")


@pytest.mark.parametrize(
    "text",
    [
        as_text(flow_rows(3), NAMES) + "Summary\nflows,bytes,packets\n3,9,9\n",
        "#Version: 1.0\n#Fields: " + as_text(flow_rows(3), NAMES, " "),
        "% week 1\n" + ARFF.replace(" v ", " service ") + "1,x,a\n" * 3,
    ],
)
def test_a_log_may_arrive_line_by_line(text, monkeypatch):
    monkeypatch.setattr("rulegen.table.io.lines.BLOCK_BYTES", 1)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert ["service" in row for row in cells("-")] == [True] * 3


def test_the_records_are_told_from_arrays_that_describe_them(tmp_path):
    document = {"messages": [{"text": "ok"}], "fields": [{"name": "a"}], "results": [{"a": 1}] * 2}
    assert cells(save(tmp_path, json.dumps(document))) == [{"a": "1"}] * 2


def test_a_rate_under_one_shows_decimal_commas_however_many_are_whole(tmp_path):
    text = as_text(zip(["1"] * 21 + ["0,5"], "ab" * 11, strict=True), ("rate", "label"), ";")
    assert column(read(save(tmp_path, text)), "rate")[-2:] == [1, 0.5]


def test_a_time_has_the_policys_decimal_comma_and_a_key_of_nan_is_missing():
    schema = Schema("label", (), ("a",), "a", decimal_comma=True, missing_spellings=("",))
    records = [{"ts": "1700000000,5", "host": float("nan")}]
    (batch,) = read_batches(records, schema, (), alerts=AlertColumns("ts", ["host"]))
    assert (batch.time.value(0), batch.keys["host"].to_list()) == (1700000000.5, [None])


def test_another_columns_decimal_points_rule_out_thousands(tmp_path):
    features = (Feature("wait", "number", whole=True), Feature("rate", "number"))
    path = save(tmp_path, "wait,rate\n1.234,0.5\n")
    (batch,) = read_batches(path, Schema("label", features, ("a",), "a"), features)
    assert batch.rows.record(0) == {"wait": 1.234, "rate": 0.5}
