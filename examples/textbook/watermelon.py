"""Watermelon 2.0: the gains at the root, and what each way of pruning does to the ID3 tree."""

from pathlib import Path

import rulegen
from rulegen.pipeline.inspect import inspect

TRAINING = Path(__file__).with_name("watermelon_train.csv")
VALIDATION = Path(__file__).with_name("watermelon_validation.csv")

gains = inspect([TRAINING, VALIDATION]).gains
print(f"All 17 rows: entropy {gains.entropy:.3f}")
for name, gain in gains.features.items():
    print(f"{name}: gain {gain.gain:.3f}, gain ratio {gain.gain_ratio:.3f}")

# The book prunes and scores on the same seven rows.
split = {"validation": VALIDATION, "test": VALIDATION, "benign": "是"}
for prune in ("none", "validation", "rep", "rep-strict"):
    result = rulegen.train(TRAINING, algorithm="id3", prune=prune, **split)
    right = result.review.held_out.accuracy
    print(f"\n--prune {prune}: {right.hits}/{right.total} right\n{result.tree}")
