"""The files of a trained folder: their names, and the versions of their formats."""

RULES = "rules.yaml"
TREE = "tree.json"
SUMMARY = "summary.json"
REPORT = "report.html"
EXPORTS = {"rules.txt": "text", "rules.py": "python", "rules.sql": "sql"}
"""The format of each export that the folder holds."""
FILE_NAMES = (RULES, TREE, *EXPORTS, REPORT, SUMMARY)

# A file that one release wrote must open in every later one.
RULES_FORMAT = "rulegen/1"
TREE_FORMAT = "rulegen-tree/1"

WRITTEN_BY_US = "# Written by rulegen"
"""How each file of a file-for-each-rule export begins, so that a later export may replace it."""
