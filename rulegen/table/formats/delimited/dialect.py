"""How a kind of delimited text separates and quotes its cells."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rulegen.table import limits

if TYPE_CHECKING:
    from _csv import Reader

csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'

    def rows(self, lines: Iterable[str], sample: str, strict: bool = False) -> "Reader":
        """Spaces after a separator are kept, unless the sample has quotes that follow them."""
        padded_quote = f"{re.escape(self.separator)} +{self.quote}"
        hides_quotes = self.quote and self.separator != " " and re.search(padded_quote, sample)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.separator == " " or bool(hides_quotes),
            strict=strict,
        )

    def closes_its_quotes(self, lines: Sequence[str]) -> bool:
        """Whether each quoted cell of a record ends at its closing quote, but for padding."""
        padding = f"(?<={self.quote}) +(?=[{re.escape(self.separator)}\r\n])"
        try:
            list(self.rows([re.sub(padding, "", line) for line in lines], "".join(lines), True))
        except csv.Error:
            return False
        return True
