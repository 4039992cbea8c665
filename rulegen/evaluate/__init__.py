"""Measure a policy on rows: counts, scores, examples, warnings and drift."""

from rulegen.evaluate.tally import add, tally, total

__all__ = ["add", "tally", "total"]
