"""What cells mean, and which type a column gets."""

import math
import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen.errors import InputError
from rulegen.model import Feature, Ranked, Schema
from rulegen.model.values import MISSING_SPELLINGS, cell_text, parse_number
from rulegen.table import rank_frame, read_rows, read_training
from rulegen.table.cells.numbers import parse_numbers
from rulegen.table.cells.parsing import as_text as texts_of
from rulegen.table.cells.parsing import series_of
from rulegen.table.cells.ranking import rank_numbers
from tests.support.tables import as_text, column, content, flow_rows, left_out, read, save

PIECES = [
    *"0123456789+-.eEx_ ,\tdf",
    "0x",
    "0X",
    "inf",
    "Infinity",
    "nan",
    "NaN",
    "1e308",
    "\uff11",
]
CELLS = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=5).map("".join),
    st.floats().map(repr),
    st.integers(0, 2**70).map(hex),
    st.integers(-(2**70), 2**70).map(str),
    st.decimals(allow_nan=False, places=25).map(str),
    st.sampled_from(MISSING_SPELLINGS),
)


def number_or_word(cell):
    try:
        return repr(parse_number(cell))
    except ValueError:
        return "word"


@given(st.lists(CELLS, min_size=1, max_size=40))
def test_columns_parse_as_single_cells_do(cells):
    parsed = parse_numbers(pl.Series(cells))
    found = ["word" if i in parsed.words else repr(v) for i, v in enumerate(parsed.values.tolist())]
    assert found == [number_or_word(cell) for cell in cells]


@given(CELLS.filter(lambda cell: "," not in cell))
def test_the_fast_csv_path_parses_as_single_cells_do(tmp_path_factory, cell):
    path = save(tmp_path_factory.getbasetemp(), "x,y\n" + "1,2\n" * 99 + f"{cell},2\n")
    schema = Schema("label", (Feature("x", "number"),), ("a",), "a")
    try:
        found = repr(read_rows(path, schema, schema.features).columns["x"].values[-1].item())
    except InputError:
        found = "word"
    assert found == number_or_word(cell)


SCALARS = st.one_of(st.floats(), st.integers(), st.booleans(), st.text(max_size=3), st.none())


@given(
    st.lists(st.floats() | st.none())
    | st.lists(st.integers())
    | st.lists(SCALARS | st.lists(SCALARS))
)
def test_typed_cells_have_the_text_of_single_cells(values):
    found = texts_of(series_of(values)).fill_null("").to_list()
    assert found == [cell_text(value) for value in values]


@given(
    st.lists(st.floats() | st.sampled_from([0.0, -0.0, 1.0, math.nan, -math.nan])),
    st.integers(0, 3000),
)
def test_ranking_by_hash_equals_ranking_by_sort(values, more):
    values = np.array([*values, *np.random.default_rng(more).integers(0, 999, more)], dtype=float)
    fast, slow = rank_numbers(values), Ranked.of_numbers(values)
    assert fast.levels.tobytes() == slow.levels.tobytes()
    assert fast.ranks.dtype == slow.ranks.dtype
    assert fast.ranks.tolist() == slow.ranks.tolist()


def table_of(folder, cells, separator=",", **options):
    rows = [[cell, "ab"[position % 2]] for position, cell in enumerate(cells)]
    return read(save(folder, as_text(rows, ["x", "label"], separator)), **options)


def test_spellings_of_missing_leave_a_column_numeric(tmp_path):
    table = table_of(tmp_path, ["1", *MISSING_SPELLINGS, " -inf", "0x1F"])
    assert column(table, "x") == [1, *[None] * len(MISSING_SPELLINGS), -math.inf, 31]
    assert table.dataset.schema.features[0].hex


@pytest.mark.parametrize(("count", "place"), [(3, 0), (3, 2), (3000, 0), (3000, 2999)])
def test_a_stray_word_is_an_error_with_its_place(count, place, tmp_path, small_blocks):
    cells = [str(n % 50) for n in range(count)]
    cells[place] = "12kB"
    with pytest.raises(InputError, match=f"line {place + 2}, column 'x': '12kB'.*--categorical"):
        table_of(tmp_path, cells)
    assert column(table_of(tmp_path, cells, categorical=["x"]), "x") == cells


@pytest.mark.parametrize("every", [1.2, 5])
@pytest.mark.parametrize("word", ["none", r"\N", "#DIV/0!"])
def test_one_word_in_many_rows_does_not_make_numbers_categories(word, every, tmp_path):
    cells = [word if n % every >= 1 else str(n % 97) for n in range(300)]
    with pytest.raises(InputError, match=r"column 'x': .* is not a number.*--categorical"):
        table_of(tmp_path, cells)
    assert column(table_of(tmp_path, cells, categorical=["x"]), "x") == cells


def test_words_at_the_start_do_not_hide_that_a_column_is_numbers(tmp_path, small_blocks):
    with pytest.raises(InputError, match="line 2, column 'x': 'unset'"):
        table_of(tmp_path, ["unset"] * 300 + ["7"] * 5000)


def test_numbers_at_the_start_keep_their_spelling_among_categories(tmp_path, small_blocks):
    cells = ["80", "080", "1e3"] * 400 + ["http"] * 400
    table = table_of(tmp_path, cells)
    assert column(table, "x") == cells
    assert "mixed-column" in [notice.kind for notice in table.notices]


def test_a_stray_word_in_a_column_that_is_left_out_does_no_harm(tmp_path):
    rows = [[n if n else "ssh", n % 3, n % 2] for n in range(20)]
    assert left_out(read(save(tmp_path, as_text(rows, ["sport", "x", "label"])))) == ["sport"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "12", "5,678"], "ambiguous.*--decimal-comma"),
        (["1,5", "2.5", "3"], "ambiguous"),
        (["1,234,567", "2,000,000", "3"], "thousands separators"),
        (["1.234,5", "2.000,5", "3"], "thousands separators"),
    ],
)
def test_ambiguous_commas_are_refused(cells, message, tmp_path):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, cells, ";")


def test_points_beside_decimal_commas_are_refused_if_they_may_mark_thousands(tmp_path):
    text = "a;b;bytes;label\n0,5;1,25;495;x\n2;3;12.983;y\n"
    with pytest.raises(InputError, match="line 3, column 'bytes': Beside decimal commas"):
        read(save(tmp_path, text))
    assert column(read(save(tmp_path, text.replace("12.983", "1.1"))), "a") == [0.5, 2]


def test_decimal_commas_can_be_declared(tmp_path):
    table = table_of(tmp_path, ["1,234", "12"], ";", decimal_comma=True)
    assert column(table, "x") == [1.234, 12]
    assert table.dataset.schema.decimal_comma


@pytest.mark.parametrize("cells", [["495", "87.317", "60", "1.313"], ["-1", "1.460", "40"]])
def test_points_that_may_mark_thousands_are_refused(cells, tmp_path):
    with pytest.raises(InputError, match=f"line 3, column 'x': The point in '{cells[1]}'.*--keep"):
        table_of(tmp_path, cells)
    assert column(table_of(tmp_path, cells, keep=["x"]), "x") == list(map(float, cells))


@pytest.mark.parametrize(
    "others", [["495", "0.092"], ["495", "7.0"], ["495", "1500"], ["495.000", "0"]]
)
def test_another_cell_may_show_that_a_point_is_decimal(others, tmp_path):
    assert column(table_of(tmp_path, ["87.317", *others]), "x")[0] == 87.317


def test_so_may_another_column_or_a_typed_format(tmp_path):
    text = "x,wait,label\n87.317,0.5,a\n495,2,b\n"
    assert column(read(save(tmp_path, text)), "x") == [87.317, 495]
    with pytest.raises(InputError, match="may mark thousands"):
        read(save(tmp_path, text.replace(",", ";").replace("0.5", "0,5")), decimal_comma=True)
    records = '{"x": 87.317, "label": "a"}\n{"x": 495, "label": "b"}\n'
    assert column(read(save(tmp_path, records)), "x") == [87.317, 495]


def test_categories_are_trimmed_and_keep_their_case(tmp_path):
    assert column(table_of(tmp_path, ["F", " f ", "none", "-"]), "x") == ["F", "f", "none", None]


def test_true_and_false_have_one_spelling_each(tmp_path):
    table = table_of(tmp_path, ["TRUE", "false", "True"])
    assert table.dataset.schema.features[0].booleans == ("false", "true")
    assert column(table, "x") == ["true", "false", "true"]


def test_a_column_with_no_values_is_left_out(tmp_path):
    table = read(save(tmp_path, "x,y,label\n1,-,a\n2,,b\n"))
    assert left_out(table) == ["y"]


def test_any_order_and_any_split_give_the_same_dataset(tmp_path, small_blocks):
    rows = [[*row[:4], row[4].upper() if i % 3 else row[4]] for i, row in enumerate(flow_rows(900))]
    first = read(save(tmp_path, as_text(rows)))
    order = random.Random(1).sample(range(len(rows)), len(rows))
    parts = [[rows[i] for i in part] for part in (order[:3], order[3:500], order[500:])]
    second = read([save(tmp_path, as_text(part), f"{len(part)}.csv") for part in parts])
    assert second.dataset.schema == first.dataset.schema
    records = content(first)
    assert content(second) == [records[i] for i in order]


def test_extra_features_are_read_but_not_learnt_from(tmp_path):
    text = "Src IP,sport,x,label\n10.0.0.1,080,1,a\n10.0.0.2,2,2,\n10.0.0.3,3,3,b\n"
    extra = [Feature("src ip", "category"), Feature("sport", "category")]
    table = read_training(save(tmp_path, text), extra=extra)
    assert [feature.name for feature in table.extra] == ["Src IP", "sport"]
    assert list(table.dataset.schema.by_name) == ["x"]
    assert content(table)[0] == {"x": 1, "Src IP": "10.0.0.1", "sport": "080", "label": "a"}
    assert column(table, "sport") == ["080", "3"]
    with pytest.raises(InputError, match="Did you mean 'sport'"):
        read_training(tmp_path / "flows.csv", extra=[Feature("spurt", "number")])


def test_rank_frame_leaves_nothing_out_and_keeps_labels_as_given():
    frame = pl.DataFrame({"id": [1, 2, 3], "ip": ["10.0.0.1"] * 3, "none": [None] * 3})
    dataset = rank_frame(frame, ["a", "A", "A"])
    assert dataset.rows.record(0) == {"id": 1, "ip": "10.0.0.1", "none": None}
    assert (dataset.schema.classes, dataset.schema.default) == (("A", "a"), "A")
