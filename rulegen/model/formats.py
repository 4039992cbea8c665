"""The files that rulegen writes: their names, their formats' versions, and their checksums."""

import hashlib
import re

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

_FINGERPRINT = re.compile(
    r'^(?:(# |-- |)Fingerprint: |fingerprint: ")[0-9a-f]{32}"?\n', re.MULTILINE
)
_CHECKSUM = re.compile(r"^(?:# |-- |)Checksum: [0-9a-f]{12}\n", re.MULTILINE)


def with_checksum(text: str) -> str:
    """Add the line, under the fingerprint's, that shows a file to be as rulegen wrote it.

    It shows accidents, and is no signature. Text with no fingerprint stays as it is.
    """
    text = _CHECKSUM.sub("", text, count=1)
    if (line := _FINGERPRINT.search(text)) is None:
        return text
    checksum = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]
    comment = "# " if line[1] is None else line[1]
    return f"{text[: line.end()]}{comment}Checksum: {checksum}\n{text[line.end() :]}"


def has_checksum(text: str) -> bool:
    return _CHECKSUM.search(text) is not None


def is_as_written(text: str) -> bool:
    return has_checksum(text) and with_checksum(text) == text
