"""The public functions: the only place where the stages meet."""
