import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from rulegen.errors import InputError
from rulegen.table.io.streams import zstd
from tests.support.tables import (
    NAMES,
    as_records,
    as_text,
    column,
    content,
    expected,
    flow_rows,
    left_out,
    read,
    save,
)

ROWS = flow_rows()
CSV = as_text(ROWS).encode()
RECORDS = as_records(ROWS)
SUMMARY = b"Summary\nflows,bytes,packets,avg_bps,avg_pps,avg_bpp\n120,9000,300,10,2,30\n"
FRAME = pl.DataFrame(expected(ROWS))


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(**members):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, member in members.items():
                archive.writestr(name, member)

    return written(write)


def zeek(rows, names=NAMES):
    fields = "\t".join(names)
    head = f"#separator \\x09\n#unset_field\t-\n#path\tconn\n#fields\t{fields}\n"
    return head + as_text(rows, None, "\t") + "#close\t2024-01-01-00-00-00\n"


def w3c(rows, names=NAMES, separator=" "):
    head = f"#Version: 1.5\r\n#Time Format: Local\r\n#Fields: {' '.join(names)}\r\n\r\n"
    return head + as_text(rows, None, separator, "\r\n")


def pairs(form, separator, prefix=""):
    lines = (separator.join(form.format(*pair) for pair in record.items()) for record in RECORDS)
    return "".join(f"{prefix}{line}\n" for line in lines)


def workbook(buffer):
    with xlsxwriter.Workbook(buffer) as book:
        book.add_worksheet("Notes").write(0, 0, "Flows of week 1")
        sheet = book.add_worksheet("Flows")
        sheet.write(0, 1, "Export")
        for line, row in enumerate([NAMES, [], *FRAME.rows()], start=2):
            sheet.write_row(line, 1, row)


ARFF = (
    "% a comment\n@RELATION flows\n\n@attribute proto {tcp, udp}\n@attribute 'dst_port' numeric\n"
    '@ATTRIBUTE duration REAL\n@attribute "service" string\n@attribute label{normal,attack}\n'
    "@data\n% another\n"
    + as_text([[f"'{row[0]}'", *row[1:]] for row in ROWS], None).replace("-", "?")
)

FILES = {
    "comma": CSV,
    **{name: as_text(ROWS, separator=s) for name, s in {"tab": "\t", "pipe": "|"}.items()},
    "semicolon": as_text(ROWS, separator=";"),
    "space": as_text(ROWS, separator=" "),
    "aligned": as_text([[f"{cell:>9}" for cell in row] for row in [NAMES, *ROWS]], None, " "),
    "json lines": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "json lines under a comment": "# week 1\n" + "\n\n".join(map(json.dumps, RECORDS)),
    "json array": json.dumps(RECORDS, indent=1),
    "zeek": zeek(ROWS),
    "zeek, rotated": zeek(ROWS[:60]) + zeek([row[::-1] for row in ROWS[60:]], NAMES[::-1]),
    "wrapped json": json.dumps({"Records": RECORDS}),
    "wrapped json, indented": json.dumps({"took": 3, "hits": {"n": 9, "hits": RECORDS}}, indent=1),
    "wrapped json, among other keys": json.dumps({"ok": True, "data": RECORDS, "next": None}),
    "wrapped json, in pages": "".join(
        json.dumps({"records": page}) + "\n" for page in (RECORDS[:50], RECORDS[50:])
    ),
    "indented json objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "key=value": pairs("{}={}", " "),
    "key=value, quoted, after syslog's header": pairs('{}="{}"', " ", "<189>Mar  1 10:00:00 "),
    "key=value, with commas": pairs("{}={}", ","),
    "key=value, as CSV": pairs('"{}=""{}"""', ',"",'),
    "w3c": w3c(ROWS),
    "w3c, with tabs": w3c(ROWS, separator="\t"),
    "w3c, restarted": w3c(ROWS[:60]) + w3c([row[::-1] for row in ROWS[60:]], NAMES[::-1]),
    "w3c, filled with zeros": w3c(ROWS) + "\0" * 99,
    "nfdump": CSV + SUMMARY,
    "nfdump, joined": b"".join(
        text.encode() + SUMMARY
        for text in (as_text(ROWS[:1]), as_text([["No matching flows"]]), as_text(ROWS[1:]))
    ),
    "zeek, with semicolons": zeek(ROWS).replace("\\x09", ";").replace("\t", ";"),
    "zeek, with a long separator": zeek(ROWS).replace("\\x09", "||").replace("\t", "||"),
    "arff": ARFF,
    "arff, with spaces": ARFF.replace("',", "' "),
    "parquet": written(FRAME.write_parquet),
    "xlsx": written(workbook),
    "gzip": gzip.compress(CSV),
    "gzip in two members": gzip.compress(CSV[:999]) + gzip.compress(CSV[999:]),
    "zstd": zstd.compress(CSV),
    "zstd in two frames": zstd.compress(CSV[:999]) + zstd.compress(CSV[999:]),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zip": zipped(a=as_text(ROWS[:70]), b=gzip.compress(zeek(ROWS[70:]).encode()), README="Flows."),
    "gzipped parquet": gzip.compress(written(FRAME.write_parquet)),
    "zipped xlsx": zipped(flows=written(workbook)),
}


@pytest.mark.parametrize("kind", FILES)
def test_the_format_is_told_from_the_content(kind, tmp_path):
    assert content(read(save(tmp_path, FILES[kind], "flows.dat"))) == expected(ROWS)


@pytest.mark.parametrize("kind", FILES)
def test_stdin_gives_the_same_in_blocks_of_any_size(kind, monkeypatch, small_blocks):
    raw = FILES[kind] if isinstance(FILES[kind], bytes) else FILES[kind].encode()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw)))
    table = read("-")
    assert content(table) == expected(ROWS)
    assert [(file.name, file.rows) for file in table.inputs] == [("stdin", len(ROWS))]


TABLES = {
    "polars": lambda: FRAME,
    "lazy": FRAME.lazy,
    "polars categorical": lambda: FRAME.cast({pl.String: pl.Categorical}),
    "pandas": FRAME.to_pandas,
    "pandas objects": lambda: FRAME.to_pandas().astype(object),
    "pandas categorical": lambda: FRAME.to_pandas().astype(
        {"proto": "category", "service": "category"}
    ),
    "pandas nullable": lambda: FRAME.to_pandas().convert_dtypes(),
    "pandas arrow": lambda: FRAME.to_pandas().convert_dtypes(dtype_backend="pyarrow"),
    "pandas, reindexed": lambda: FRAME.to_pandas().set_axis(range(len(ROWS), 0, -1)),
    "dicts": lambda: RECORDS,
    "generator": lambda: iter(RECORDS),
    "structured array": lambda: FRAME.to_pandas().to_records(index=False),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables_in_memory(kind):
    assert content(read(TABLES[kind]())) == expected(ROWS)


def test_an_array_gets_numbered_columns_or_names():
    array = np.array(ROWS)
    assert content(read(array, names=NAMES)) == expected(ROWS)
    assert read(array).dataset.schema.label == "column_5"


@pytest.mark.parametrize("make", [pl.DataFrame, pd.DataFrame, lambda c: pl.DataFrame(c).to_dicts()])
def test_typed_cells(make):
    cells = {
        "price": [Decimal("0.1"), Decimal("2.5")],
        "wait": [timedelta(seconds=1.5), timedelta(minutes=1)],
        "when": [datetime(2024, 1, 1), datetime(2024, 1, 2)],
        "local": [True, False],
        "proto": [b"tcp", b"\xff"],
        "tags": [["a", "b"], ["c"]],
        "label": [0.0, 1.0],
    }
    table = read(make(cells))
    assert content(table) == [
        {"price": 0.1, "wait": 1.5, "local": "true", "proto": "tcp", "tags": "a,b", "label": "0"},
        {"price": 2.5, "wait": 60, "local": "false", "proto": r"\xff", "tags": "c", "label": "1"},
    ]
    assert left_out(table) == ["when"]


def test_times_in_whole_seconds():
    frame = pd.DataFrame({"wait": np.array([1, 60], "m8[s]"), "label": [0, 1]})
    assert column(read(frame), "wait") == [1, 60]


def test_half_a_surrogate_pair_stays_text(tmp_path):
    path = save(tmp_path, '{"x": "\\ud800", "label": 0}\n{"x": "a", "label": 1}')
    assert column(read(path), "x") == ["\\ud800", "a"]


def test_nested_keys_become_dotted_names(tmp_path):
    records = [{"flow": {"tcp": {"syn": n}}, "a.b": n, "label": n % 2} for n in range(4)]
    lines = save(tmp_path, "\n".join(map(json.dumps, records)))
    for data in (lines, records, pl.DataFrame(records), pd.DataFrame(records)):
        assert list(read(data).dataset.schema.by_name) == ["flow.tcp.syn", "a.b"]
    gappy = pd.DataFrame([{"app": "dns", "label": 0}, {"flow": {"state": "new"}, "label": 1}])
    assert content(read(gappy)) == [
        {"app": "dns", "flow.state": None, "label": "0"},
        {"app": None, "flow.state": "new", "label": "1"},
    ]


def test_json_keys_are_one_column_unless_a_record_has_both():
    records = [{"Proto": "tcp", "n": 1, "N": 2, "label": 0}, {"proto": "udp", "n": 3, "label": 1}]
    assert content(read(records)) == [
        {"proto": "tcp", "n": 1, "N": 2, "label": "0"},
        {"proto": "udp", "n": 3, "N": None, "label": "1"},
    ]


def test_arff_declares_its_categories(tmp_path):
    head = "@relation r\n@attribute land {0,1}\n@attribute class {a,'b, \\'c'}\n"
    text = head + "@data\n0,a\n1,'b, \\'c'\n"
    assert content(read(save(tmp_path, text))) == [
        {"land": "0", "class": "a"},
        {"land": "1", "class": "b, 'c"},
    ]


def test_several_files_are_matched_by_column_name(tmp_path):
    save(tmp_path, as_text(ROWS[:50]), "a.csv")
    shouted = [f" {name.upper()}" for name in reversed(NAMES)]
    save(tmp_path, as_text([row[::-1] for row in ROWS[50:]], shouted, ";"), "b.txt")
    save(tmp_path, "not a table", "README.md")
    save(tmp_path, "", "_SUCCESS")
    table = read(tmp_path)
    assert content(table) == expected(ROWS)
    assert [file.rows for file in table.inputs] == [50, 70]


def test_a_column_that_one_file_lacks_would_tell_the_files_apart(tmp_path):
    save(tmp_path, as_text(ROWS[:60]), "a.csv")
    save(tmp_path, as_text([row[1:] for row in ROWS[60:]], NAMES[1:]), "b.csv")
    assert left_out(read(tmp_path)) == ["proto"]
    assert column(read(tmp_path, keep=["proto"]), "proto")[60:] == [None] * 60


def test_a_file_that_lacks_the_label_is_named(tmp_path):
    save(tmp_path, as_text(ROWS), "a.csv")
    save(tmp_path, as_text([row[:-1] for row in ROWS], NAMES[:-1]), "b.csv")
    with pytest.raises(InputError, match=r"b\.csv: The file lacks the label column"):
        read(tmp_path)


@pytest.mark.parametrize("kind", ["comma", "json lines", "parquet"])
def test_where_picks_rows(kind, tmp_path):
    table = read(save(tmp_path, FILES[kind]), where=["dst_port=53", "DST_PORT=4444", "proto!=udp"])
    picked = [row for row in ROWS if row[1] in ("53", "4444") and row[0] != "udp"]
    assert content(table) == expected(picked)


@pytest.mark.parametrize(
    ("test", "message"),
    [("prot=tcp", "Did you mean 'proto'"), ("proto=sctp", "No row passes"), ("tcp", "COL=VALUE")],
)
@pytest.mark.parametrize("kind", ["comma", "json lines"])
def test_a_mistaken_where(kind, test, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path, FILES[kind]), where=[test])


BAD_FILES = {
    "empty": (b"", "The table is empty"),
    "header only": (as_text([]), "The table is empty"),
    "cut gzip": (gzip.compress(CSV)[:-99], "cannot be unpacked"),
    "cut zstd": (
        zstd.compress(as_text(flow_rows(20_000)).encode())[:-99],
        "cannot be unpacked",
    ),
    "cut zip": (FILES["zip"][:-99], "cannot be unpacked"),
    "zip that lost its middle": (FILES["zip"][:99] + FILES["zip"][120:], "cannot be unpacked"),
    "cut parquet": (FILES["parquet"][:-99], "Parquet file is damaged"),
    "cut json": (FILES["json lines"][:-9], "line 120: This is not valid JSON"),
    "json of lists": ('{"a": 1}\n[1]\n', "Line 2 is not an object"),
    "deep json": ('{"a":' * 5000, "nested too deep"),
    "sparse arff": ("@relation r\n@attribute a real\n@data\n{0 1}\n", "sparse"),
    "two arrays": ('{"train": [{"a": 1}], "test": [{"a": 2}]}', "arrays of records: 'train'"),
    "cut json array": (FILES["json array"][:200], "line 16: This is not valid JSON"),
    "no pairs": (FILES["key=value"] + "last message repeated\n", "line 121: .* no key=value"),
    "nfdump's report": (
        "Date first seen    Duration Proto   Bytes\n2024-01-01 10:00:00.000  0.1 TCP  6.4 M\n",
        "aligned report.*nfdump -o csv",
    ),
    "arff with a stray quote": (ARFF + "'tcp,1,2,dns,normal\n", "line 131: A quote opens"),
    "arff without data": ("@relation r\n@attribute a real\n", "no @data"),
    "zeek without fields": ("#separator \\x09\n1\t2\n", "no #fields"),
    "empty zip": (zipped(README="Nothing."), "no data file"),
    "old binary file": (b"\xd0\xcf\x11\xe0" + bytes(99), "workbook cannot be read"),
    "pcap": (b"\xd4\xc3\xb2\xa1" + bytes(99), "packet capture"),
    "zeros": (bytes(999), "not a table"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_named_with_its_fault(kind, tmp_path):
    raw, message = BAD_FILES[kind]
    with pytest.raises(InputError, match=rf"flows\.csv.*{message}"):
        read(save(tmp_path, raw))


def test_a_misspelt_file_gets_a_suggestion(tmp_path):
    save(tmp_path, CSV)
    with pytest.raises(InputError, match=r"no such file\. Did you mean .*flows\.csv"):
        read(tmp_path / "flow.csv")


def test_zeek_says_how_it_spells_an_unset_field(tmp_path):
    header = "#separator \\x09\n#unset_field\tunset\n#empty_field\t*\n#fields\tn\tservice\tlabel\n"
    table = read(save(tmp_path, header + "unset\tsunset\ta\n5\t*\tb\n"))
    assert (column(table, "n"), column(table, "service")) == ([None, 5], ["sunset", None])


def test_a_categorical_type_holds_categories_that_look_like_numbers(tmp_path):
    frame = pd.DataFrame({"code": pd.Categorical(["80", "080"]), "label": ["a", "b"]})
    frame.to_parquet(tmp_path / "flows.parquet")
    for data in (frame, pl.from_pandas(frame), tmp_path / "flows.parquet"):
        assert column(read(data), "code") == ["80", "080"]


def test_a_parquet_extension_type_reads_as_what_it_stores(tmp_path):
    frame = pd.DataFrame({"n": pd.period_range("1970-01", periods=2, freq="M"), "label": [0, 1]})
    frame.to_parquet(tmp_path / "flows.parquet")
    assert column(read(tmp_path / "flows.parquet"), "n") == [0, 1]
