"""Measure a policy on rows: counts, scores, examples, warnings and drift."""

from rulegen.scoring.counting import add, tally, total

__all__ = ["add", "tally", "total"]
