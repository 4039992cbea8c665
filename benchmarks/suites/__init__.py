"""Each suite is a click command in a module of its name."""
