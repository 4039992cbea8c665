"""Where and when each row was seen."""

import polars as pl
import pytest

from tests.support.tables import left_out, read, save

ROWS = range(12)
BASE = {"bytes": [row % 5 for row in ROWS], "label": ["benign", "scan"] * 6}
SECONDS = [1_700_000_000 + 61 * row for row in ROWS]
SENDERS = [f"10.0.0.{row % 3}" for row in ROWS]
RECEIVERS = [f"192.0.2.{row % 4}" for row in ROWS]
MACS = [f"08:00:27:00:00:0{row % 3}" for row in ROWS]


def values(column):
    return [column.value(row) for row in ROWS]


def dates(form):
    return pl.from_epoch(pl.Series(SECONDS)).dt.strftime(form)


def test_a_capture_is_an_argument_whether_file_folder_or_frame(tmp_path):
    frame = pl.DataFrame(BASE)
    (folder := tmp_path / "site").mkdir()
    for path, start in ((folder / "a.csv", 0), (folder / "b.csv", 3), (tmp_path / "c.csv", 6)):
        frame.slice(start, 3).write_csv(path)
    captures = read([folder, tmp_path / "c.csv", frame[9:]]).dataset.origins.capture
    assert values(captures) == [str(folder)] * 6 + [str(tmp_path / "c.csv")] * 3 + ["table 3"] * 3


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"ts": SECONDS}, "ts"),
        ({"ltime": [second + 5 for second in SECONDS], "stime": SECONDS}, "stime"),
        ({"date": dates("%F"), "time": dates("%T"), "logged": dates("%FT%TZ")}, "logged"),
    ],
)
def test_the_time_is_the_flows_start_in_unix_seconds(columns, chosen):
    table = read(pl.DataFrame(columns | BASE))
    assert (table.time.name, values(table.dataset.origins.time)) == (chosen, SECONDS)


@pytest.mark.parametrize(
    "columns",
    [
        {"day": dates("%F"), "time": dates("%T")},
        {"event_time": dates("%Y%m%d%H%M%S").cast(int)},
        {"FIRST_SWITCHED": [1000 * row for row in ROWS]},
        {"Timestamp": dates("03/04/%Y %T")},
    ],
)
def test_a_time_that_alerts_would_misread_is_none(columns):
    table = read(pl.DataFrame(columns | BASE))
    assert (table.time, table.dataset.origins.time, len(table.schema.features)) == (None, None, 1)


def test_every_rows_time_is_kept_though_its_texts_are_only_sampled(monkeypatch):
    monkeypatch.setattr("rulegen.table.survey.columns._ROWS_AT_ONCE", 4)
    monkeypatch.setattr("rulegen.table.survey.table._SAMPLE_TEXTS", 3)
    table = read(pl.DataFrame({"at": dates("%FT%TZ"), "src_ip": SENDERS[::-1]} | BASE))
    assert (table.columns[0].distinct, values(table.dataset.origins.time)) == (None, SECONDS)
    assert table.schema.date == "2023-11-14"


@pytest.mark.parametrize(
    "columns",
    [
        {"dst_ip": RECEIVERS, "src_ip": SENDERS},
        {"smac": MACS, "dmac": MACS, "saddr": SENDERS, "daddr": RECEIVERS},
        {"NAT Source IP": RECEIVERS, "Source address": SENDERS, "Destination address": RECEIVERS},
        {"column_1": SENDERS, "column_2": MACS, "column_3": RECEIVERS},
    ],
)
def test_the_hosts_are_the_flows_own_ip_addresses(columns):
    origins = read(pl.DataFrame(columns | BASE)).dataset.origins
    assert (values(origins.source), values(origins.destination)) == (SENDERS, RECEIVERS)


def test_what_a_capture_lacks_is_missing_there():
    frame = pl.DataFrame({"ts": SECONDS, "src_ip": SENDERS} | BASE)
    origins = read([frame[:8], frame[8:].drop("ts", "src_ip")]).dataset.origins
    assert values(origins.time) == SECONDS[:8] + [None] * 4
    assert values(origins.source) == SENDERS[:8] + [None] * 4


def test_options_name_another_time_and_key():
    frame = pl.DataFrame({"ts": SECONDS, "tick": ROWS, "user": MACS} | BASE)
    table = read(frame, time="tick", by=["user", "bytes"])
    assert values(table.dataset.origins.time) == list(ROWS)
    assert [feature.name for feature in table.by] == ["user", "bytes"]
    assert values(table.dataset.rows.columns["user"]) == MACS
    assert list(table.schema.by_name) == ["bytes"]


@pytest.mark.parametrize(
    ("head", "line", "zone"),
    [
        ("#Fields: date time c-ip bytes label\n", "{} {} {} {} {}", 0),
        ("", "date={} time={} srcip={} bytes={} label={}", 0),
        ("", 'date={} time={} tz="+0100" srcip={} bytes={} label={}', 3600),
    ],
)
def test_a_logs_date_and_time_make_its_timestamp(head, line, zone, tmp_path):
    rows = zip(dates("%F"), dates("%T"), SENDERS, *BASE.values(), strict=True)
    table = read(save(tmp_path, head + "\n".join(line.format(*row) for row in rows)))
    assert table.time.name == "timestamp"
    assert values(table.dataset.origins.time) == [second - zone for second in SECONDS]


def test_in_a_w3c_log_s_is_the_server():
    columns = {"s-ip": RECEIVERS, "s-port": [80, 443] * 6, "c-ip": SENDERS, "c-port": list(ROWS)}
    table = read(pl.DataFrame(columns | BASE))
    assert (table.source.name, table.destination.name) == ("c-ip", "s-ip")
    assert left_out(table) == ["s-ip", "c-ip", "c-port"]


@pytest.mark.parametrize("unit", ["ms", "us"])
def test_a_timestamp_past_the_calendar_is_missing(unit, tmp_path):
    times = pl.from_epoch(pl.Series(SECONDS)).dt.cast_time_unit(unit)
    ticks = times.to_physical().scatter([0, 1], [2**63 - 1, -(2**63) + 1])
    never = pl.Series([2**31 - 1, *ROWS[1:]]).cast(pl.Date)
    frame = pl.DataFrame({"ts": ticks.cast(times.dtype), "expiry": never, **BASE})
    frame.write_parquet(path := tmp_path / "flows.parquet")
    assert values(read(path).dataset.origins.time) == [None, None, *SECONDS[2:]]


def test_a_capture_that_gives_no_row_is_named():
    frame = pl.DataFrame(BASE)
    table = read([frame, frame.filter(bytes=0)], where=["bytes!=0"])
    said = [notice.message for notice in table.notices if notice.kind == "empty-capture"]
    assert said == ["table 2 has no row that passes --where."]
