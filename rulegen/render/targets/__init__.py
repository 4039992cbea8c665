"""The exports: a module or package for each format."""
