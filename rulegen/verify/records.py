"""Records as JSON has them, so that one can be pasted into `rulegen apply`."""

import math

from rulegen.model import Record, Value
from rulegen.model.values import number_text


def json_record(record: Record) -> dict[str, Value]:
    return {name: _json_value(value) for name, value in record.items()}


def _json_value(value: Value) -> Value:
    if not isinstance(value, float):
        return value
    text = number_text(value)
    if math.isinf(value):
        return text  # JSON has no infinity, and every reader takes the word
    return int(text) if text.removeprefix("-").isdigit() else value
