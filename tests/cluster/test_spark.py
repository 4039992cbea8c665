"""The same, on a real session in local mode."""

import io
import logging
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import rulegen
from rulegen.cluster import connected, passes
from rulegen.pipeline.apply import apply
from rulegen.pipeline.evaluate import evaluate
from tests.support.commands import run
from tests.support.data import FLOWS, ROOT

pytestmark = pytest.mark.xdist_group("spark")

LATER = ROOT / "examples" / "new_flows.csv"
SHALLOW = {"prune": "pessimistic", "max_depth": 3, "test": LATER}


@pytest.fixture
def master(spark):
    return spark.sparkContext.master


@pytest.fixture(scope="module")
def trained():
    return rulegen.train(FLOWS)


@pytest.fixture
def logged_passes(caplog, monkeypatch):
    monkeypatch.setattr(passes.traffic, "handlers", [caplog.handler])
    caplog.set_level(logging.DEBUG, passes.traffic.name)
    return lambda: [record for record in caplog.records if record.name == passes.traffic.name]


def test_folds_share_their_passes_and_nothing_is_left_behind(spark, master, logged_passes):
    from pyspark import SparkFiles

    options = {"prune": "ccp", "max_depth": 4}
    whole, spread = rulegen.train(FLOWS, **options), rulegen.train(FLOWS, spark=master, **options)
    assert spread.rules.rules == whole.rules.rules
    assert spread.rules.held_out == whole.rules.held_out
    assert spread.review.provenance.inputs == whole.review.provenance.inputs
    assert 4 < len(logged_passes()) < 40  # six trees, one after another, would take over 70
    assert not list(Path(SparkFiles.getRootDirectory()).glob("rulegen-*"))


def test_a_frame_with_empty_partitions_and_sums_made_on_executors(spark, monkeypatch):
    monkeypatch.setattr(passes, "_MOST_ANSWERS_TO_DRIVER", 2)
    frame = spark.read.csv(str(FLOWS), header=True).repartition(5, "proto")
    whole, spread = rulegen.train(FLOWS, **SHALLOW), rulegen.train(frame, **SHALLOW)
    assert (spread.rules.rules, spread.rules.held_out) == (whole.rules.rules, whole.rules.held_out)


def test_a_frame_with_no_rows_is_refused(spark):
    with pytest.raises(rulegen.InputError, match="empty"):
        rulegen.train(spark.range(0).selectExpr("id AS size", "id AS label"))


def test_a_lost_copy_is_made_again(master):
    from pyspark import SparkFiles

    with connected(master) as cluster:
        lengths = cluster.parallelized(["ab", "cde"]).map(len)
        assert lengths.total(int) == 5
        for copy in Path(SparkFiles.getRootDirectory()).glob("rulegen-*/1"):
            shutil.rmtree(copy)
        assert lengths.total(int) == 5


def test_a_ragged_row_is_an_error_with_its_line(master, tmp_path):
    (tmp_path / "t.csv").write_text(FLOWS.read_text() + "1,2,3\n")
    failed = run("train", tmp_path / "t.csv", "--spark", master, "-o", tmp_path / "out", status=2)
    assert "t.csv, line 4002: The row has 3 cells" in failed.stderr


@pytest.mark.parametrize(("kind", "alerts_only"), [("rules", False), ("tree", True)])
def test_apply_writes_the_same_rows_in_order(master, trained, kind, alerts_only):
    here, there = io.BytesIO(), io.BytesIO()
    options = {"keep": ["src_ip", "service"], "alerts_only": alerts_only}
    apply(getattr(trained, kind), LATER, here, **options)
    apply(getattr(trained, kind), LATER, there, spark=master, **options)
    assert there.getvalue() == here.getvalue()
    assert b"port_scan" in there.getvalue()


def test_locations_are_read_and_written_by_spark(master, trained, tmp_path):
    source, target = tmp_path / "in.parquet", tmp_path / "out"
    pl.read_csv(LATER, null_values="-", infer_schema_length=None).write_parquet(source)
    apply(trained.rules, source.as_uri(), target.as_uri(), spark=master)
    verdicts = pl.read_parquet(target / "*.parquet")["verdict"].to_list()
    assert verdicts == trained.rules.predict(LATER).tolist()


def test_evaluate_gives_the_same_figures(master, trained):
    here, there = (evaluate(trained.rules, LATER, spark=each) for each in (None, master))
    assert there.summary() | {"provenance": None} == here.summary() | {"provenance": None}
    assert there.provenance.inputs == here.provenance.inputs


@pytest.mark.parametrize(
    "option", ["--compact", "--max-conditions 9", "--split-by src_ip", "--split-time timestamp"]
)
def test_what_cannot_work_is_refused_by_name(option, tmp_path):
    failed = run("train", FLOWS, "--spark", "local", "-o", tmp_path, *option.split(), status=2)
    assert f"{option.split()[0]} does not work on Spark" in failed.stderr


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    failed = run("train", FLOWS, "--spark", "local", "-o", tmp_path, status=2)
    assert "pip install '.[spark]'" in failed.stderr


@pytest.mark.usefixtures("spark")  # for its reasons to skip
def test_the_command_with_separate_executor_processes(tmp_path):
    options = [FLOWS, "--prune", "pessimistic", "--max-depth", "3", "--test", LATER]
    here = run("train", *options, "-o", tmp_path / "here")
    command = [sys.executable, "-m", "rulegen", "train", *options, "-o", tmp_path / "there"]
    there = subprocess.run(
        [*command, "--spark", "local-cluster[2,1,1024]"],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (there.returncode, there.stderr) == (0, here.stderr)
    for name in ("rules.yaml", "tree.json"):
        assert (tmp_path / "there" / name).read_text() == (tmp_path / "here" / name).read_text()


def test_captures_and_validation_rows_give_the_same_policy(master):
    for data, options in (([FLOWS, LATER], {}), (FLOWS, {"validation": LATER})):
        options |= {"prune": "rep", "max_depth": 2}
        here, there = (rulegen.train(data, spark=each, **options) for each in (None, master))
        assert there.rules.fingerprint == here.rules.fingerprint
        assert there.summary["held_out"] == here.summary["held_out"]
