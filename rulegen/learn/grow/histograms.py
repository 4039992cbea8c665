"""A node's weight by class and bin, over all the features."""

from dataclasses import dataclass

import numpy as np

from rulegen.learn.data.shard import Layout, Shard, Shards, span_of
from rulegen.model.parts import Question
from rulegen.numerics.kernel import Ints, kernel
from rulegen.numerics.threads import THREADS

_LEAST_VISITS_TO_SHARE = 200_000


def histograms(rows: Shards, layout: Layout, nodes: list[int], row_count: int) -> list[Ints]:
    """One for each node. `row_count`, of the nodes together, tells whether threads would pay."""
    features = len(layout.is_category)
    runs = min(THREADS, features) if row_count * features >= _LEAST_VISITS_TO_SHARE else 1
    shares = [range(features * k // runs, features * (k + 1) // runs) for k in range(runs)]
    parts = rows.ask([_Histograms(np.array(nodes), share) for share in shares])
    return [np.concatenate(own, axis=1) for own in zip(*parts, strict=True)]


@dataclass(frozen=True)
class _Histograms(Question[Ints]):
    """Weights by node, class and bin, for a run of features."""

    nodes: Ints
    features: range

    def answer(self, shard: Shard) -> Ints:
        start, stop = self.features.start, self.features.stop
        first_bin = shard.layout.first_bin[start : stop + 1] - shard.layout.first_bin[start]
        shape = (len(self.nodes), shard.layout.class_count, first_bin[-1])
        histograms = np.zeros(shape, dtype=np.int64)
        _fill(shard, self.nodes, start, first_bin.astype(np.uint32), histograms)
        return histograms


@kernel
def _fill(shard: Shard, nodes: Ints, first_feature: int, first_bin: Ints, histograms: Ints) -> None:
    for position in range(len(nodes)):
        for row in shard.members[span_of(shard, nodes[position])]:
            cells, weight = histograms[position, shard.labels[row]], shard.weights[row]
            bins = shard.bins[row, first_feature:]
            for feature in range(len(first_bin) - 1):
                cells[first_bin[feature] + bins[feature]] += weight
