"""Titanic as it is, missing ages and all: 10-fold accuracy, and the depth curve.

Usage: python titanic.py train.csv depth.svg
"""

import sys

import rulegen

table, picture = sys.argv[1:]

default = rulegen.compare(table, {"prune": ["auto"]}, label="Survived").best
print(f"default options: {default.cv_accuracy:.1%}")

curve = rulegen.compare(table, {"max_depth": range(1, 11)}, label="Survived", plot=picture)
for entry in curve.entries:
    depth = entry.options["max_depth"]
    print(f"depth {depth}: {entry.cv_accuracy:.1%} ({entry.training_accuracy:.1%} in training)")
print(f"best depth: {curve.best.cv_accuracy:.1%}, by {curve.best.command}")
