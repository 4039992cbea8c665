"""Training on rows in parts gives what it gives on the whole table, however they are cut."""

import gzip
from collections import Counter
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.errors import InputError
from rulegen.learn import LearnOptions
from rulegen.learn.data import levels
from rulegen.pipeline.spark.reading import mapped
from rulegen.pipeline.training.loading import load
from rulegen.pipeline.training.settings import Settings, TrainOptions
from rulegen.table import ColumnOptions, ReadOptions
from rulegen.table.survey import column_summary
from tests.support.data import FLOWS, ROOT, public_file
from tests.support.parts import PickledCluster

LATER = ROOT / "examples" / "new_flows.csv"
QUICK = {"prune": "pessimistic", "max_depth": 5}


def in_parts(data, cores=3, **options):
    with patch("rulegen.pipeline.train.connected", lambda *_: nullcontext(PickledCluster(cores))):
        return rulegen.train(data, **options)


def check_same(data, cores=3, **options):
    whole, parted = rulegen.train(data, **options), in_parts(data, cores, **options)
    assert whole.rules.rules
    assert parted.tree.nodes == whole.tree.nodes
    assert (parted.rules.schema, parted.rules.rules) == (whole.rules.schema, whole.rules.rules)
    assert parted.summary == whole.summary
    return parted


def flows():
    return pl.read_csv(FLOWS, infer_schema=False)


def saved(frame, path, **options):
    frame.write_csv(path, **options)
    return path


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"test": LATER},
        {"test_size": 0, "algorithm": "c45"},
        {"validation": LATER, "prune": "rep", "class_weight": "balanced"},
        {"max_fpr": 0.02, "binary": True, "prune": "ccp"},
        {"weight": "packets", "background": LATER, "keep": "src_port", **QUICK},
        {"overrides": ROOT / "examples" / "overrides.yaml", "where": "proto=tcp", "test": LATER},
    ],
    ids=lambda options: ",".join(options),
)
def test_options(options):
    check_same(FLOWS, **options)


def test_against_a_baseline():
    old = rulegen.train(FLOWS, max_depth=1).rules
    assert check_same(FLOWS, baseline=old, **QUICK).summary["baseline"]["gained"]


@pytest.mark.parametrize("cores", [1, 2, 40])
def test_copies_of_a_row_fall_into_the_same_folds(tmp_path, cores):
    copies = flows()[:60].sample(1500, with_replacement=True, seed=0)
    check_same(saved(copies, tmp_path / "copies.csv"), cores, prune="ccp")


def test_parquet_and_folders(tmp_path):
    frame = pl.read_csv(FLOWS, null_values="-", infer_schema_length=None)
    frame[:3000].write_parquet(tmp_path / "a.parquet", row_group_size=700)
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(flows()[3000:].write_csv().encode()))
    check_same(tmp_path, 5, **QUICK)


def test_types_are_those_of_the_whole_table(tmp_path):
    early, is_attack = pl.int_range(pl.len()) < 1500, pl.col("label") != "benign"
    frame = flows().select(
        "packets",
        code=pl.when(early).then(is_attack.cast(int).cast(str)).otherwise("proto"),
        late=pl.when(~early).then("src_bytes"),
        flag=pl.when(early).then(pl.lit("T")).otherwise(is_attack.cast(str)),
        seconds=pl.when(early).then("packets").otherwise(pl.col("packets") + ",5"),
        kind=pl.when(pl.col("packets") != "3").then(is_attack.cast(int)),
    )
    schema = check_same(saved(frame, tmp_path / "t.csv", separator=";"), **QUICK).rules.schema
    assert (schema.label, schema.decimal_comma) == ("kind", True)
    assert [f.type for f in schema.features[1:4]] == ["category", "number", "category"]


def test_a_cut_inside_a_quoted_cell_changes_nothing(tmp_path):
    lines = pl.when(pl.int_range(pl.len()) > 300).then(pl.lit("a,b\n" * 30)).otherwise(pl.lit("c"))
    check_same(saved(flows()[:1000].with_columns(note=lines), tmp_path / "t.csv"), 7, **QUICK)


def test_a_later_header_holds_for_all_the_rows_after_it(tmp_path):
    early, late = flows()[:500], flows()[500:]
    swap = {"src_bytes": "dst_bytes", "dst_bytes": "src_bytes"}
    late = late.select(swap.get(name, name) for name in late.columns)
    (tmp_path / "t.csv").write_text(early.write_csv() + late.write_csv())
    check_same(tmp_path / "t.csv", **QUICK)


@pytest.mark.parametrize("spoil", [lambda cells: cells[:-2], lambda cells: ["x"] * len(cells)])
def test_a_bad_row_is_refused_at_its_own_line(tmp_path, spoil):
    lines = FLOWS.read_text().splitlines()
    lines[3500] = ",".join(spoil(lines[3500].split(",")))
    (tmp_path / "t.csv").write_text("\n".join(lines))
    with pytest.raises(rulegen.InputError, match=r"t\.csv, line 3501"):
        in_parts(tmp_path / "t.csv")


def test_leaks_show_in_a_sample_of_a_columns_values(tmp_path, monkeypatch):
    monkeypatch.setattr(column_summary, "MOST_VALUES", 1000)
    frame = flows().with_row_index("id").with_columns(agent="u" + pl.col("id").cast(str))
    left_out = check_same(saved(frame, tmp_path / "t.csv"), **QUICK).review.left_out
    assert {"id", "agent", "timestamp"} <= left_out.keys()


def test_a_crowded_number_keeps_frequent_values_exact_in_any_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(levels, "MOST_EXACT", 100)
    monkeypatch.setattr(levels, "SAMPLE_ROWS", 100)
    size = np.random.default_rng(0).uniform(0, 1000, 5000)
    size[:500], size[500:502] = 333, (np.inf, -np.inf)
    frame = pl.DataFrame({"size": size, "label": np.where(size == 333, "attack", "benign")})
    whole = rulegen.train(frame, test_size=0)
    for cores in (2, 5):
        path = saved(frame.sample(fraction=1, shuffle=True, seed=cores), tmp_path / "t.csv")
        assert in_parts(path, cores, test_size=0).rules.rules == whole.rules.rules


@pytest.mark.parametrize(
    "file", ["iot-23/capture-34-1.conn.log.labeled", "nsl-kdd/KDDTest+.txt"], ids=["zeek", "kdd"]
)
def test_public_tables(file):
    check_same(public_file(file), **QUICK)


def test_origins_come_through_the_shuffle_and_copies_are_held_out_by_them(tmp_path):
    first, second = flows()[:300], flows()[:300].with_columns(src_ip=pl.lit("10.9.9.9"))
    files = [saved(first, tmp_path / "a.csv"), saved(second, tmp_path / "b.csv")]

    def held_out(cluster, data):
        settings = Settings(ReadOptions(), ColumnOptions(), LearnOptions(), TrainOptions())
        return load(cluster, data, settings, ()).parts.total(held_origins)

    here = held_out(None, files)
    assert here == held_out(PickledCluster(3), files) == held_out(None, files[::-1])
    assert here.total() == 150
    assert all(None not in origin for origin in here)


def held_origins(split):
    columns = vars(split.held_out.origins).values()
    return Counter(tuple(own.value(row) for own in columns) for row in range(len(split.held_out)))


def test_a_class_for_each_file_or_frame(tmp_path):
    parts = flows().drop("timestamp").partition_by("label", as_dict=True, include_key=False)
    check_same(
        [f"{name}={saved(rows, tmp_path / name)}" for (name,), rows in parts.items()], **QUICK
    )
    check_same({name: rows for (name,), rows in parts.items()}, **QUICK)


def test_where_may_pick_no_row_of_some_pieces(tmp_path):
    path = saved(flows().sort("proto"), tmp_path / "sorted.csv")
    rules = check_same(path, where="proto=tcp", test=path, background=path, **QUICK).rules

    def verdicts(**options):
        parts = mapped(PickledCluster(3), path, partial(applied, rules, **options))
        return pl.concat([frame for part in parts.parts for frame in part])

    assert verdicts().equals(rulegen.apply(rules, path))
    with pytest.raises(InputError, match="No row passes --where proto=TCP"):
        verdicts(where="proto=TCP")
    with pytest.raises(InputError, match="No row passes --where proto=TCP"):
        rulegen.evaluate(rules, path, where="proto=TCP")


def applied(rules, data, **options):
    return [rulegen.apply(rules, data, **options)]
