"""Judging a policy on rows: what `train`, `evaluate`, `diff` and test records are made from."""
