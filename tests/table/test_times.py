"""Times as logs write them, and the keys that alerts are counted by."""

import math
from datetime import UTC, date, datetime, time, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen.errors import InputError
from rulegen.model import Schema
from rulegen.model.times import parse_time, time_text
from rulegen.model.values import key_text
from rulegen.table import AlertColumns, read_batches
from rulegen.table.cells.parsing import as_keys
from rulegen.table.cells.times import TimeReader
from tests.support.tables import left_out, read, save

MOMENT = datetime(2024, 3, 21, 14, 5, 9, tzinfo=UTC).timestamp()
NO_MODEL = Schema("label", (), ("a", "b"), "a")
SPELLINGS = {
    "1711029909.25": 0.25,
    "1711029909250": 0.25,
    "1711029909000000000": 0,
    "2024-03-21T14:05:09Z": 0,
    " 2024-03-21 14:05:09.5\t": 0.5,
    "2024-03-21 14:05:09,5": 0.5,
    "2024-03-21T15:05:09.250000+0100": 0.25,
    "2024-03-21T08:35:09-05:30": 0,
    "2024-03-21 16:05+02": -9,
    "2024-03-21T14:05+01:00": -3609,
    "2024-03-21": -50709,
    "2024/03/21 14:05:09.125": 0.125,
    "21.03.2024 14:05:09": 0,
    "21/03/2024 02:05:09 PM": 0,
    "3/21/2024 14:05": -9,
    "21/Mar/2024:14:05:09 +0000": 0,
    "Mar 21, 2024 14:05:09.500000000 UTC": 0.5,
    "Thu, 21 Mar 2024 14:05:09 GMT": 0,
}
NO_TIMES = ["14:05:09", "Mar 21 14:05:09", "01/02/2024", "2024-02-30", "2024-03-21 14:05:09 IST"]


@pytest.mark.parametrize("text", SPELLINGS)
def test_each_spelling_is_the_same_moment(text):
    assert parse_time(text) == MOMENT + SPELLINGS[text]
    assert TimeReader().parse(pl.Series([text])).values.tolist() == [MOMENT + SPELLINGS[text]]


def time_or_word(cell):
    try:
        return repr(parse_time(cell, day_first=True))
    except ValueError:
        return "word"


PIECES = ["2024-03-21", "1/2/24", "T", " ", "14", ":05", ":09", ":61", ".", ".25", "Z", "+01", "pm"]
CELLS = st.one_of(
    st.sampled_from([*SPELLINGS, *NO_TIMES, "", "-", "inf"]),
    st.datetimes(timezones=st.none() | st.just(UTC)).map(datetime.isoformat),
    st.lists(st.sampled_from(PIECES), max_size=4).map(lambda p: "2024-03-21 14:05" + "".join(p)),
    st.lists(st.sampled_from(PIECES), max_size=7).map("".join),
)


@given(st.lists(CELLS, min_size=1, max_size=30))
def test_columns_parse_as_single_cells_do(cells):
    parsed = TimeReader(day_first=True).parse(pl.Series(cells))
    found = ["word" if i in parsed.words else repr(v) for i, v in enumerate(parsed.values.tolist())]
    assert found == [time_or_word(cell) for cell in cells]


@given(st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)), st.sampled_from(["us", "ns"]))
def test_typed_times_equal_their_text(naive, unit):
    zoned = naive.replace(tzinfo=timezone(timedelta(hours=5.5)))
    typed = TimeReader().parse(pl.Series([zoned, None]).dt.cast_time_unit(unit)).values
    assert typed[0] == parse_time(zoned.isoformat()) == parse_time(time_text(typed[0]))
    assert math.isnan(typed[1])


def batch_of(data, **options):
    (batch,) = read_batches(data, NO_MODEL, [], alerts=AlertColumns("ts", ["port"], **options))
    return batch


def test_one_plain_date_settles_which_comes_first_for_the_column(tmp_path):
    path = save(tmp_path, "ts,port\n01/02/2024,1\n13/02/2024,2\n")
    assert time_text(batch_of(path).time.value(0)) == "2024-02-01T00:00:00Z"


@pytest.mark.parametrize("cell", [*NO_TIMES, "inf"])
def test_a_time_in_doubt_is_an_error_with_its_place(cell, tmp_path):
    path = save(tmp_path, f"ts,port\n5,1\n{cell},2\n")
    problem = "may have the day or the month first" if "/" in cell else "is not a time"
    with pytest.raises(InputError, match=f"line 3, column 'ts': '{cell}' {problem}"):
        batch_of(path)
    assert batch_of(path, required=False).time is None


DAY, CLOCK = date(2024, 3, 21), time(14, 5, 9)


@pytest.mark.parametrize(
    "table",
    [
        "Date,Time,port\n2024-03-21,14:05:09,1\n2024-03-21,-,2\n",
        "Start Time;Start Date;port\n2:05:09 PM ; 21.03.2024;1\n14:05:09;;2\n",
        "#Fields: date time port\n2024-03-21 14:05:09 1\n- - 2\n",
        '{"log_date": "03/21/2024", "log_time": "14:05:09", "port": 1}\n{"port": 2}\n' * 1000,
        pl.DataFrame({"date": [DAY, None], "time": CLOCK, "port": 1}),
        pl.DataFrame({"date": DAY, "time": [CLOCK, None], "port": 1}).to_pandas(),
    ],
    ids=["csv", "spreadsheet", "w3c", "json", "polars", "pandas"],
)
def test_a_date_and_a_time_apart_make_a_timestamp(table, tmp_path):
    data = save(tmp_path, table) if isinstance(table, str) else table
    batch, *_ = read_batches(data, NO_MODEL, [], alerts=AlertColumns("timestamp", ["port"]))
    assert [batch.time.value(0), batch.time.value(1)] == [MOMENT, None]


def test_training_takes_that_timestamp_for_its_clock_and_never_for_a_feature(tmp_path):
    rows = "".join(f"2024-03-21,14:05:{n + 9:02},{n % 2},{'ab'[n % 2]}\n" for n in range(30))
    table = read(save(tmp_path, "date,time,size,kind\n" + rows))
    assert (table.schema.label, table.dataset.origins.time.value(0)) == ("kind", MOMENT)
    assert [feature.name for feature in table.schema.features] == ["size"]
    table = read(save(tmp_path, "date,time,label\n" + "Monday,5,a\nMonday,7,b\n" * 9))
    assert (table.time, left_out(table)) == (None, ["timestamp"])


def test_alerts_need_their_columns(tmp_path):
    path = save(tmp_path, "ts,prot\n5,1\n")
    with pytest.raises(InputError, match="no column 'port' for the alerts"):
        batch_of(path)
    assert batch_of(path, required=False).time is None


def test_keys_are_categories_and_80_is_80_point_0():
    cells = [80, 80.0, "80.0", " 80\t", "080", "1.0.0", "-", None, 0.5]
    keys = ["80", "80", "80", "80", "080", "1.0.0", None, None, "0.5"]
    assert batch_of([{"ts": 1, "port": cell} for cell in cells]).keys["port"].to_list() == keys
    assert list(map(key_text, cells)) == keys
    assert as_keys(pl.Series([80.0, math.nan])).to_list() == ["80", None]
