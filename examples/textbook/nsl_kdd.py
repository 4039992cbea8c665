"""C4.5 on NSL-KDD's official split, whose test file has attacks that training lacks.

Usage: python nsl_kdd.py KDDTrain+_20Percent.txt KDDTest+.txt
"""

import sys

import rulegen

WEKA_J48 = 0.8105  # with its default settings, on the same files

training, test = sys.argv[1:]
result = rulegen.train(training, test=test, algorithm="c45", binary=True)
accuracy = result.review.held_out.accuracy.share
print(f"c45: {accuracy:.2%}, with {result.tree.leaf_count} leaves")
print(f"Weka's J48: {WEKA_J48:.2%}, a gap of {100 * (accuracy - WEKA_J48):+.2f} points")
