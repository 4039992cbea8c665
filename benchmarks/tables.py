"""Train and test pairs, made from the public data on first use.

Every pair has a header, the class in a last column named `label`, and no identifier, address,
clock time or second label, so that each learner gets the same work.
"""

import gzip
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import polars as pl

from benchmarks import CACHE
from tests.support.data import PUBLIC_DATA

LABEL = "label"

_TEST_SHARE = 0.25
_SMALL_ROWS = 5000
_KDD_FAMILIES = {
    "normal": "normal",
    "dos": "back land neptune pod smurf teardrop",
    "probe": "ipsweep nmap portsweep satan",
    "r2l": "ftp_write guess_passwd imap multihop phf spy warezclient warezmaster",
    "u2r": "buffer_overflow loadmodule perl rootkit",
}
_ZEEK_FEATURES = (
    *("id.resp_p", "proto", "service", "duration", "orig_bytes", "resp_bytes", "conn_state"),
    *("missed_bytes", "history", "orig_pkts", "orig_ip_bytes", "resp_pkts", "resp_ip_bytes"),
)

Frames = tuple[pl.DataFrame, pl.DataFrame]


@dataclass(frozen=True)
class Pair:
    name: str

    @property
    def train(self) -> Path:
        return CACHE / f"{self.name}.train.csv"

    @property
    def test(self) -> Path:
        return CACHE / f"{self.name}.test.csv"

    def test_labels(self) -> list[str]:
        return _read(self.test)[LABEL].to_list()


def pair(name: str) -> Pair:
    """The pair of that name, with its files in place."""
    files = Pair(name)
    if files.test.exists():
        return files
    if not PUBLIC_DATA.is_dir():
        raise click.ClickException(f"{PUBLIC_DATA} is absent: set RULEGEN_DATA to the public data.")
    CACHE.mkdir(exist_ok=True)
    train, test = _BUILDERS[name]()
    train.write_csv(files.train)
    test.write_csv(files.test)
    return files


def _read(source: Path | bytes, has_header: bool = True) -> pl.DataFrame:
    return pl.read_csv(source, has_header=has_header, infer_schema=False)


def _unpacked(file: str) -> bytes:
    path = PUBLIC_DATA / file
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return archive.read(archive.namelist()[0])
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def _split(frame: pl.DataFrame) -> Frames:
    held_out = np.random.default_rng(0).random(len(frame)) < _TEST_SHARE
    return frame.filter(~held_out), frame.filter(held_out)


def _kdd_layout(file: str) -> pl.DataFrame:
    """A headerless KDD or NSL-KDD file, labelled by attack name, without the difficulty score."""
    arff = (PUBLIC_DATA / "nsl-kdd/KDDTest+.arff").read_text()
    names = [*re.findall(r"@attribute '(\w+)'", arff)[:-1], LABEL]
    frame = _read(_unpacked(file), has_header=False)[:, : len(names)]
    frame.columns = names
    return frame.with_columns(pl.col(LABEL).str.strip_suffix("."))


def _nsl_family() -> Frames:
    family_of = {name: family for family, names in _KDD_FAMILIES.items() for name in names.split()}
    frame = _kdd_layout("nsl-kdd/KDDTrain.zip")
    return _split(frame.with_columns(pl.col(LABEL).replace_strict(family_of)))


def _nsl_binary(file: str) -> pl.DataFrame:
    verdict = pl.when(pl.col(LABEL) == "normal").then(LABEL).otherwise(pl.lit("attack"))
    return _kdd_layout(f"nsl-kdd/{file}").with_columns(verdict)


def _unsw() -> Frames:
    frame = _read(_unpacked("unsw-nb15/UNSW_NB15_training-set.zip"))
    verdict = pl.col(LABEL).replace_strict({"0": "normal", "1": "attack"})
    return _split(frame.drop("id", "attack_cat").with_columns(verdict))


def _unsw_category() -> Frames:
    frame = _read(_unpacked("unsw-nb15/UNSW_NB15_training-set.zip"))
    return _split(frame.drop("id", "label").rename({"attack_cat": LABEL}))


def _unsw_small() -> Frames:
    """Few training rows, but the whole test file, so that the score is still precise."""
    train = _read(pair("unsw").train)
    chosen = np.random.default_rng(0).choice(len(train), _SMALL_ROWS, replace=False)
    return train[np.sort(chosen)], _read(pair("unsw").test)


def _cic_ids2017() -> Frames:
    frame = _read(PUBLIC_DATA / "cic-ids2017/webattacks_sample_10180.csv")
    frame = frame.select(pl.exclude("^.*_duplicated_.*$")).rename(str.strip)
    attack = pl.col(LABEL).str.replace(r"Web Attack \S+ ", "")
    return _split(frame.rename({"Label": LABEL}).with_columns(attack))


def _cic_ddos2019() -> Frames:
    frame = pl.read_parquet(PUBLIC_DATA / "cic-ddos2019/LDAP-training.parquet")
    return _split(frame.rename({"Label": LABEL}))


def _iot_23() -> Frames:
    lines = (PUBLIC_DATA / "iot-23/capture-34-1.conn.log.labeled").read_text().splitlines()
    names = next(line for line in lines if line.startswith("#fields")).split()[1:]
    rows = [line.split() for line in lines if not line.startswith("#")]
    frame = pl.DataFrame(rows, schema=names, orient="row")
    attack = pl.col("detailed-label").replace("-", "Benign").alias(LABEL)
    return _split(frame.select(pl.col(_ZEEK_FEATURES).replace("-", None), attack))


_BUILDERS: dict[str, Callable[[], Frames]] = {
    "nsl": lambda: _split(_nsl_binary("KDDTrain.zip")),
    "unsw": _unsw,
    "kdd": lambda: _split(_kdd_layout("kdd99/kddcup.data_10_percent.gz")),
    "nsl-official": lambda: (_nsl_binary("KDDTrain+_20Percent.txt"), _nsl_binary("KDDTest+.txt")),
    "nsl-family": _nsl_family,
    "nsl-attack": lambda: _split(_kdd_layout("nsl-kdd/KDDTrain.zip")),
    "nsl-hard": lambda: _split(_nsl_binary("KDDTest+.txt")),  # its attacks look more like normal
    "unsw-category": _unsw_category,
    "unsw-small": _unsw_small,
    "kdd-corrected": lambda: _split(_kdd_layout("kdd99/corrected.gz")),
    "cic-ids2017": _cic_ids2017,
    "cic-ddos2019": _cic_ddos2019,
    "iot-23": _iot_23,
}
TABLES = tuple(_BUILDERS)
SHIFTED = ("nsl-official",)
"""Their test files hold attacks that training lacks, so a score on them is partly luck."""
