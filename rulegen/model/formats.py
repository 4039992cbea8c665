"""The versions of the files that must open in every later release."""

RULES_FORMAT = "rulegen/1"
TREE_FORMAT = "rulegen-tree/1"
