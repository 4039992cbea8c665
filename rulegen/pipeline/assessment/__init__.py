"""What `train` and `evaluate` share in judging a policy."""
