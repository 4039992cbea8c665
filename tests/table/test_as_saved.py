"""Delimited text as people, Windows and spreadsheets save it."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen.errors import InputError
from rulegen.model import Schema
from rulegen.table import read_batches
from rulegen.table.io import lines
from tests.support.tables import (
    NAMES,
    as_text,
    column,
    content,
    expected,
    flow_rows,
    left_out,
    read,
    save,
)


def each_cell(rows, change):
    return [[change(cell) for cell in row] for row in rows]


def quoted(cell):
    return f'"{cell}"'


def with_commas(rows):
    return each_cell(rows, lambda cell: cell.replace(".", ","))


SAVED = {
    "bom": lambda rows: "\ufeff" + as_text(rows),
    "crlf": lambda rows: as_text(rows, end="\r\n"),
    "cr": lambda rows: as_text(rows, end="\r"),
    "cr crlf": lambda rows: as_text(rows, end="\r\r\n"),
    "no last line feed": lambda rows: as_text(rows).rstrip(),
    "title": lambda rows: "Flows of week 1\nExported 2024-01-01, by the sensor\n\n" + as_text(rows),
    "padded title": lambda rows: "Export,,,,\nRows:,120,,,\n,,,,\n" + as_text(rows),
    "title of five cells": lambda rows: "Flows, week 1, site a, sensor b, final\n" + as_text(rows),
    "comments": lambda rows: "# one\n" + as_text(rows) + "# the end\n",
    "excel's hint": lambda rows: "sep=;\n" + as_text(rows, separator=";"),
    "empty lines": lambda rows: "\n\n" + as_text(rows, end="\n\n") + "  \n",
    "empty rows": lambda rows: as_text([[""] * 5, *rows, [""] * 5]),
    "joined": lambda rows: "".join(
        "\ufeffTitle\n" + as_text(part) for part in (rows[:5], rows[5:])
    ),
    "joined and quoted": lambda rows: "".join(
        "\ufeff" + as_text(part, [*map(quoted, NAMES)]) for part in (rows[:5], rows[5:])
    ),
    "joined, in another case": lambda rows: (
        as_text(rows[:5]) + as_text(rows[5:], [*map(str.upper, NAMES)])
    ),
    "joined, in another order": lambda rows: (
        as_text(rows[:5]) + as_text([row[::-1] for row in rows[5:]], NAMES[::-1])
    ),
    "spaces after separators": lambda rows: as_text(rows, separator=", "),
    "spaces around separators": lambda rows: as_text(rows, separator=" | "),
    "quoted": lambda rows: as_text(each_cell([NAMES, *rows], quoted), None),
    "quoted and spaced": lambda rows: as_text(each_cell([NAMES, *rows], quoted), None, ", "),
    "trailing separator": lambda rows: as_text(rows, end=",\n"),
    "trailing, rows only": lambda rows: as_text([]) + as_text(rows, None, end=",\n"),
    "trailing, header only": lambda rows: as_text([], end=",\n") + as_text(rows, None),
    "decimal commas": lambda rows: as_text(with_commas(rows), separator=";"),
    "quoted decimal commas": lambda rows: as_text(each_cell(with_commas(rows), quoted)),
    "hexadecimal": lambda rows: as_text([[r[0], hex(int(r[1])), *r[2:]] for r in rows]),
    "labels in two cases": lambda rows: as_text(
        [[*r[:4], f" {r[4].title()} " if i == 3 else r[4]] for i, r in enumerate(rows)]
    ),
}


@pytest.mark.parametrize("count", [12, 300])
@pytest.mark.parametrize("way", SAVED)
def test_it_reads_as_the_clean_file_does(way, count, tmp_path):
    rows = flow_rows(count)
    assert content(read(save(tmp_path, SAVED[way](rows)))) == expected(rows)


@pytest.mark.parametrize("end", ["\n", ",\n"])
def test_a_table_of_words_keeps_its_header(end, tmp_path):
    text = "outlook,wind,play\n" + as_text(
        [["sun", "low", "yes"], ["rain", "high", "no"]], None, end=end
    )
    assert column(read(save(tmp_path, text)), "outlook") == ["sun", "rain"]


def test_without_a_header_columns_are_numbered_or_named(tmp_path):
    rows = flow_rows()
    path = save(tmp_path, as_text(rows, None))
    assert column(read(path), "column_2") == [float(row[1]) for row in rows]
    assert content(read(path, names=NAMES)) == expected(rows)
    with pytest.raises(InputError, match="--names gives 2 names for 5 columns"):
        read(path, names=["a", "b"])


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("0,1,2,3", "01"),
        ("0,1,2,y", "01"),
        ("0,1,2,kind", "ab"),
        ("80,443,53,kind", "ab"),
        ("80,443,53,app", "ab"),
        ("80,443,53,y", "01"),
    ],
)
def test_columns_may_be_named_by_numbers(names, labels, tmp_path):
    rows = [[i + 5, i % 3, 7, labels[i % 2]] for i in range(12)]
    table = read(save(tmp_path, as_text(rows, names.split(","))))
    assert [list(record) for record in content(table)] == [names.split(",")] * 12


@pytest.mark.parametrize("first", ["0,1,2,a", "8,443,53,rare", "0,1,2,-", "80,443,53,12kB"])
def test_a_first_row_of_numbers_is_otherwise_a_record(first, tmp_path):
    rows = [[i + 5, i % 3, 7, "ab"[i % 2] if first[-1].islower() else i % 2] for i in range(12)]
    assert "column_2" in content(read(save(tmp_path, as_text(rows, first.split(",")))))[0]


def test_names_replace_a_header(tmp_path):
    rows = flow_rows()
    assert content(read(save(tmp_path, as_text(rows, "abcde")), names=NAMES)) == expected(rows)


def test_words_that_come_again_are_no_header(tmp_path):
    rows = [["low", "red", "yes"], ["high", "red", "no"], ["low", "blue", "yes"]]
    assert column(read(save(tmp_path, as_text(rows, None))), "column_1") == ["low", "high", "low"]


def test_values_that_equal_names_are_no_header(tmp_path):
    rows = [["a", "b", "yes"], ["b", "a", "no"], ["a", "a", "yes"]]
    assert len(content(read(save(tmp_path, as_text(rows, ["a", "b", "label"]))))) == 3


def test_repeated_names_agree_with_dict_reader(tmp_path):
    text = " size, size,size,label\n1,2,3,a\n4,5,6,b\n"
    table = read(save(tmp_path, text))
    records = list(csv.DictReader(io.StringIO(text)))
    assert left_out(table) == ["size (column 1)"]
    assert len(table.dataset.schema.features) == 2
    for feature in table.dataset.schema.features:
        assert column(table, feature.name) == [
            float(r[feature.source or feature.name]) for r in records
        ]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_other_encodings_must_be_named(encoding, tmp_path):
    path = save(tmp_path, "色泽,好瓜\n青绿,是\n乌黑,否\n".encode(encoding))
    assert column(read(path, encoding=encoding), "色泽") == ["青绿", "乌黑"]
    with pytest.raises(InputError, match="--encoding"):
        read(path)


def test_a_bad_byte_gives_its_line(tmp_path):
    raw = as_text(flow_rows(300)).encode() + b"tcp,1,2,caf\xe9,normal\n"
    with pytest.raises(InputError, match=r"line 302: This is not UTF-8 text.*--encoding"):
        read(save(tmp_path, raw))


@pytest.mark.parametrize("count", [2, 300])
@pytest.mark.parametrize("ragged", [["tcp", "1", "2", "x"], ["tcp", "1", "2", "x", "y", "normal"]])
@pytest.mark.parametrize("place", [0, 1])
def test_a_ragged_row_gives_its_line(count, ragged, place, tmp_path):
    rows = flow_rows(count)
    rows.insert(place * count, ragged)
    with pytest.raises(
        InputError, match=f"line {place * count + 2}: The row has {len(ragged)} cells"
    ):
        read(save(tmp_path, as_text(rows)))


def test_a_short_row_does_not_hide_behind_a_long_one(tmp_path):
    rows = flow_rows()
    rows[70].append(rows[80].pop())
    with pytest.raises(InputError, match="line 72: The row has 6 cells"):
        list(read_batches(save(tmp_path, as_text(rows)), NO_MODEL, [], keep=["proto"]))


def test_a_quote_that_never_closes(tmp_path):
    rows = flow_rows()
    rows[110][4] = '"normal'
    with pytest.raises(InputError, match="line 112: A quote opens here and never closes"):
        read(save(tmp_path, as_text(rows)))


def test_lines_are_counted_through_empty_ones_and_quotes(tmp_path, small_blocks):
    rows = flow_rows(400)
    rows[10][3], rows[390][3], rows[399][2] = '"a\nb"', '"c\nd"', "12kB"
    with pytest.raises(InputError, match="line 405, column 'duration': '12kB'"):
        read(save(tmp_path, "Title\n\n" + as_text(rows)))


NO_MODEL = Schema("label", (), ("a", "b"), "a")
CELLS = st.text('ab ,"\n1é', max_size=4).filter(lambda cell: not cell.startswith(" "))


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8), st.sampled_from([99, 10**6]))
def test_cells_are_those_of_the_csv_module(tmp_path_factory, rows, block_bytes):
    rows = [("1", *row) for row in rows] * 30
    text = io.StringIO()
    csv.writer(text).writerows([("number", "first", "second"), *rows])
    path = save(tmp_path_factory.getbasetemp(), text.getvalue())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK_BYTES", block_bytes)
        batches = list(read_batches(path, NO_MODEL, [], keep=["number", "first", "second"]))
    kept = [zip(*(c.fill_null("") for c in b.kept.values()), strict=True) for b in batches]
    assert [row for part in kept for row in part] == rows
