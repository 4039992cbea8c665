"""The files of a trained folder: their names, and the versions of their formats."""

RULES = "rules.yaml"
TREE = "tree.json"
SUMMARY = "summary.json"
REPORT = "report.html"
EXPORTS = {"rules.txt": "text", "rules.py": "python", "rules.sql": "sql"}
"""The format of each export that the folder holds."""
FILE_NAMES = (RULES, TREE, *EXPORTS, REPORT, SUMMARY)

# A file that one release wrote must open in every later one.
RULES_FORMATS = ("rulegen/1", "rulegen/2")
RULES_FORMAT = RULES_FORMATS[-1]
TREE_FORMATS = ("rulegen-tree/1", "rulegen-tree/2")
"""The second is written only for a tree with `where`."""

WRITTEN_BY_US = "# Written by rulegen"
"""How each file of a file-for-each-rule export begins, so that a later export may replace it."""
