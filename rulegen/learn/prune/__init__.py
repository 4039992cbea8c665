"""The pruning methods, and how validation chooses their strength."""
