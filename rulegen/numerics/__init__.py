"""Arithmetic that more than one stage needs: kernels, threads, row hashes and thresholds."""
