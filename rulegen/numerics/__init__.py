"""Arithmetic that more than one stage needs: compiled kernels, row hashes and thresholds."""
