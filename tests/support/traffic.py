"""Generated traffic with known rules, and randomly labelled rows for the random models."""

import random

import numpy as np
import polars as pl

from rulegen.model import Ranked, Rows
from tests.support.models import SCHEMA, every_record


def flows(size=2000, seed=0):
    """A `flood` has a rate over 80, and a `login` goes to ssh with under 200 bytes."""
    rng = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "rate": rng.integers(0, 100, size),
            "bytes": rng.integers(0, 20, size) * 20,
            "service": rng.choice(["dns", "http", "ssh"], size),
            "jitter": rng.random(size),
        }
    )
    login = (pl.col("service") == "ssh") & (pl.col("bytes") < 200)
    label = pl.when(pl.col("rate") > 80).then(pl.lit("flood")).when(login).then(pl.lit("login"))
    return table.with_columns(label=label.otherwise(pl.lit("benign")))


def relabelled(table, old, new):
    return table.with_columns(pl.col("label").replace(old, new))


def saved(table, path):
    table.write_csv(path)
    return path


def labelled_records(seed, size=203):
    """Records of the random models' domain, their labels (one is never a verdict), and as rows."""
    rng = random.Random(seed)
    records = rng.choices(every_record(), k=size)
    labels = rng.choices([*SCHEMA.classes, "unseen"], k=size)
    return records, labels, Rows.of_records(SCHEMA.features, records), Ranked.of_categories(labels)
