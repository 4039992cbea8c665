"""The line by which a file shows that it is still as rulegen wrote it.

It travels with the file, through a copy or a repository. It shows accidents, and is no signature.
"""

import hashlib
import re

_FINGERPRINT = re.compile(
    r'^(?:(# |-- |)Fingerprint: |fingerprint: ")[0-9a-f]{32}"?\n', re.MULTILINE
)
_CHECKSUM = re.compile(r"^(?:# |-- |)Checksum: [0-9a-f]{12}\n", re.MULTILINE)


def with_checksum(text: str) -> str:
    """The line goes under the fingerprint's. Text without that one stays as it is."""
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
