"""Generated tables with a known policy behind their labels."""

from dataclasses import replace

import numpy as np

from rulegen.model import RuleSet
from tests.support.learning import correct, dataset


def dataset_of(labels, **columns):
    return dataset(labels, benign="normal", **columns)


def planted(rows=3000, noise=0.0, seed=0):
    """Five conditions give the labels, of which the share `noise` is then drawn at random."""
    rng = np.random.default_rng(seed)
    size, rate, idle = rng.integers(0, 200, (3, rows)) * 5.0
    service = rng.choice(["dns", "ftp", "http", "ssh", "telnet"], rows)
    labels = np.select(
        [(size > 700) & (rate > 400), np.isin(service, ["ssh", "telnet"]) & (abs(rate - 200) < 99)],
        ["dos", "scan"],
        "normal",
    )
    noisy = rng.random(rows) < noise
    labels[noisy] = rng.choice(["dos", "normal", "scan"], noisy.sum())
    return dataset_of(labels, size=size, rate=rate, idle=idle, service=service.tolist())


def no_rules(data, **stand_ins):
    features = [replace(f, stand_in=stand_ins.get(f.name)) for f in data.schema.features]
    return RuleSet(replace(data.schema, features=tuple(features)), (), "ordered")


def accuracy(ruleset, data):
    return correct(ruleset, data).mean()
