"""Generated tables with a known policy behind their labels."""

from dataclasses import replace

import numpy as np

from rulegen.model import Dataset, Feature, Ranked, Rows, RuleSet, Schema


def dataset_of(labels, weights=None, **columns):
    """A column of floats holds numbers, with NaN for missing; any other holds categories."""
    ranked = {
        name: Ranked.of_numbers(values) if _is_numbers(values) else Ranked.of_categories(values)
        for name, values in columns.items()
    }
    features = tuple(
        Feature(name, "number" if _is_numbers(values) else "category")
        for name, values in columns.items()
    )
    labels = Ranked.of_categories(list(map(str, labels)))
    schema = Schema("label", features, tuple(labels.levels), "normal", "normal")
    return Dataset(schema, Rows(len(labels.ranks), ranked), labels, weights)


def _is_numbers(values):
    return isinstance(values, np.ndarray) and values.dtype == float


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


def no_rules(dataset, **stand_ins):
    features = [replace(f, stand_in=stand_ins.get(f.name)) for f in dataset.schema.features]
    return RuleSet(replace(dataset.schema, features=tuple(features)), (), "ordered")


def accuracy(ruleset, dataset):
    labels = dataset.labels.levels[dataset.labels.ranks]
    return (ruleset.verdicts(dataset.rows) == labels).mean()
