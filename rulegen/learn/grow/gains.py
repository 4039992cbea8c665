"""How much each feature tells about the label, on its own."""

import numpy as np

from rulegen.findings.inspection import Gain, RootGains
from rulegen.learn.data.preparing import prepare
from rulegen.learn.data.sample import Sample
from rulegen.learn.grow.impurity import impurities
from rulegen.learn.grow.search import Constraints, Search
from rulegen.learn.grow.value_counts import Intervals
from rulegen.learn.inputs import Inputs
from rulegen.model import Dataset
from rulegen.numerics.kernel import Floats


def root_gains(dataset: Dataset) -> RootGains:
    sample, _ = prepare(Inputs.of(dataset))
    entropy, gains, bits = _at_root(sample, entropy=True)
    gini, decreases, _ = _at_root(sample, entropy=False)
    ratios = np.divide(gains, bits, out=np.zeros_like(gains), where=bits > 0)
    found = map(Gain, gains.tolist(), ratios.tolist(), decreases.tolist())
    return RootGains(entropy, gini, dict(zip(dataset.schema.by_name, found, strict=True)))


def _at_root(sample: Sample, entropy: bool) -> tuple[float, Floats, Floats]:
    """The root's impurity, and each feature's fall in it and the entropy of its branches."""
    batches = Intervals.of_root(sample.layout).batches(np.array([len(sample)]))
    constraints = Constraints(entropy, multiway=True)
    found = sample.rows.ask([Search(batch, sample.layout, constraints) for batch in batches])
    weight = sample.counts.weights.sum()
    before = float(impurities(sample.counts.weights, entropy)[0] / weight)
    after = np.concatenate([part.impurity for part in found]) / weight
    bits = np.concatenate([part.information for part in found]) / weight
    return before, np.maximum(before - after, 0), bits
