import gzip
import zipfile

import polars as pl
import pytest

from rulegen.errors import InputError
from rulegen.table import limits
from rulegen.table.survey import scan
from tests.support.tables import as_text, flow_rows, left_out, read, save


def test_columns(tmp_path):
    names = [f"c{n}" for n in range(limits.COLUMNS + 1)]
    with pytest.raises(InputError, match="10,001 columns, and the limit is 10,000"):
        read(save(tmp_path, as_text([[1] * len(names)], names)))


def test_classes():
    frame = pl.DataFrame({"x": range(1001), "label": range(1001)})
    with pytest.raises(InputError, match="the limit is 1,000 classes"):
        read(frame)
    assert read(frame, benign=["0"], binary=True).dataset.schema.classes == ("0", "attack")


def test_categories(monkeypatch):
    monkeypatch.setattr(limits, "CATEGORIES", 40)
    monkeypatch.setattr("rulegen.table.survey.table._SAMPLE_TEXTS", 20)
    frame = pl.DataFrame(
        {"site": [f"s{n % 41}" for n in range(400)], "x": 1, "label": [0, 1] * 200}
    )
    assert left_out(read(frame)) == ["site"]
    with pytest.raises(InputError, match="'site': It has more than 40 categories"):
        read(frame, keep=["site"])


def test_line_length(tmp_path):
    text = as_text(flow_rows(3)) + "x" * (limits.LINE_BYTES + 1)
    with pytest.raises(InputError, match="line 5: The line is longer than the limit of 16 MiB"):
        read(save(tmp_path, text))


def test_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    text = (as_text(flow_rows(9)) + "\n" * 2_000_000).encode()
    with zipfile.ZipFile(tmp_path / "flows.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("flows.csv", text)
    for path in (tmp_path / "flows.zip", save(tmp_path, gzip.compress(text))):
        with pytest.raises(InputError, match="It unpacks to more than"):
            read(path)
    assert len(read(save(tmp_path, gzip.compress(as_text(flow_rows(999)).encode()))).dataset) == 999


def test_nested_archives(tmp_path):
    raw = as_text(flow_rows()).encode()
    for _ in range(limits.NESTED_ARCHIVES + 1):
        raw = gzip.compress(raw)
    with pytest.raises(InputError, match="nested too deep"):
        read(save(tmp_path, raw))


def test_a_table_that_will_not_fit_is_refused_at_its_start(tmp_path, monkeypatch, small_blocks):
    monkeypatch.setattr(limits, "memory_bytes", lambda: 100_000)
    steps = []
    monkeypatch.setattr(scan, "step", steps.append)
    with pytest.raises(InputError, match=r"About \d,\d{3} rows need.*--drop.*--where.*--spark"):
        read(save(tmp_path, as_text(flow_rows(5000))))
    assert steps == []
