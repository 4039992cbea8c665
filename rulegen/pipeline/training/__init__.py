"""The steps of `train`, and the sets of its options that `compare` tries."""
