"""Folders: links, Hive's partitions and Delta's log."""

import json

import polars as pl
import pytest

from rulegen.errors import InputError
from rulegen.table.io.pieces import cut
from rulegen.table.io.sources import list_files
from tests.support.tables import as_text, cells, flow_rows, left_out, read, save

FRAME = pl.DataFrame(
    {"n": [1, 2, 3, 4], "service": ["dns", "a/b c", None, "dns"], "license": [1, 1, 2, 2]}
)


def numbers(data, **reading):
    return sorted(int(row["n"]) for row in cells(data, **reading))


def test_links_are_followed_and_each_file_is_read_once(tmp_path):
    data, elsewhere = tmp_path / "data", tmp_path / "elsewhere"
    for n, folder in enumerate((data, elsewhere)):
        folder.mkdir()
        save(folder, f"n,x\n{n},0\n")
    for name, target in {
        "a": elsewhere,
        "b": elsewhere,
        "c": data / "flows.csv",
        "d": data,
    }.items():
        (data / name).symlink_to(target)
    assert numbers(data) == [0, 1]
    (data / "gone").symlink_to(tmp_path / "unmounted")
    with pytest.raises(InputError, match="gone: The link leads to no file"):
        numbers(data)


@pytest.mark.parametrize("with_columns", [False, True])
def test_partitions_are_columns(with_columns, tmp_path):
    if with_columns:
        FRAME.write_parquet(tmp_path, partition_by=["service", "license"])
    else:
        FRAME.to_pandas().to_parquet(tmp_path, partition_cols=["service", "license"])
    pieces = [piece for run in cut(list_files(tmp_path), 2, excerpts=True) for piece in run]
    for data in (tmp_path, pieces):
        assert sorted(cells(data), key=lambda row: row["n"]) == cells(FRAME)
    assert numbers(tmp_path, where=["service=dns"]) == [1, 4]


def delta(folder, *commits):
    (folder / "_delta_log").mkdir()
    for n in range(3):
        pl.DataFrame({"n": [n]}).write_parquet(folder / f"part {n}.parquet")
    for version, actions in enumerate(commits):
        if actions:
            text = "".join(json.dumps(action) + "\n" for action in actions)
            save(folder / "_delta_log", text, f"{version:020}.json")
    return folder


def add(n, **more):
    return {"add": {"path": f"part%20{n}.parquet", "partitionValues": {"day": str(n)}, **more}}


def remove(n):
    return {"remove": {"path": f"part%20{n}.parquet"}}


def test_a_delta_table_has_its_live_rows(tmp_path):
    found = cells(delta(tmp_path, [add(0), add(1)], [add(2), remove(0), add(1), remove(1)]))
    assert found == [{"n": "1", "day": "1"}, {"n": "2", "day": "2"}]


def test_a_delta_log_may_start_at_a_checkpoint(tmp_path):
    delta(tmp_path, [], [], [remove(0), add(2)])
    live = [add(n, partitionValues=[{"key": "day", "value": str(n)}]) for n in (0, 1)]
    pl.DataFrame(live).write_parquet(tmp_path / "_delta_log" / f"{1:020}.checkpoint.parquet")
    assert cells(tmp_path) == [{"n": "1", "day": "1"}, {"n": "2", "day": "2"}]


@pytest.mark.parametrize(
    ("commits", "message"),
    [
        ([[add(0, deletionVector={"cardinality": 1})]], "deletion vectors"),
        ([[{"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}]], "maps its"),
        ([[add(0)], [], [add(1)]], "lacks commit 1"),
        ([[add(7)]], "which is not there"),
    ],
)
def test_a_delta_table_whose_rows_are_in_doubt_is_refused(commits, message, tmp_path):
    with pytest.raises(InputError, match=message):
        cells(delta(tmp_path, *commits))


def test_an_iceberg_table_is_refused(tmp_path):
    (tmp_path / "metadata").mkdir()
    save(tmp_path / "metadata", "{}", "v1.metadata.json")
    with pytest.raises(InputError, match="Iceberg"):
        cells(tmp_path)


def test_folders_that_date_or_name_a_capture_are_neither_features_nor_the_label(tmp_path):
    for day, site in ((1, 7), (2, 8)):
        (folder := tmp_path / f"site={site}" / f"zone=z{day}" / f"day={day}").mkdir(parents=True)
        save(folder, as_text(flow_rows(seed=day), names=None))
    table = read(tmp_path)
    assert (table.schema.label, left_out(table)) == ("column_5", ["site", "day"])
