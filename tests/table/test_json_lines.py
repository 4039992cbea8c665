"""The fast path for JSON lines gives the values and the errors of the slow one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulegen.errors import InputError
from rulegen.table.formats import json_regular
from tests.support.data import public_file
from tests.support.tables import cells, read, save

NEEDED = ("port", "flow.bytes", "Tag")
USUAL = ['{"port": 80, "flow": {"bytes": 1.5, "ok": true}, "tag": "a"}', '{"port":22,"seen":[1]}']
KEYS = st.sampled_from(["port", "Port", " port", "tag", "flow", "flow.bytes", "bytes", "seen", "é"])
PLAIN = st.one_of(
    st.floats().map(json.dumps),
    st.integers(-(2**70), 2**70).map(str),
    st.text('a"\\:{[1.\0\ud800é', max_size=4).map(json.dumps),
    st.sampled_from(
        [
            "true",
            "false",
            "null",
            "null",
            "-0",
            "-0.0",
            "1.0",
            "1e-7",
            "1e16",
            "1E22",
            "1e400",
            '""',
        ]
    ),
    st.sampled_from([str(2**53 + 1), '"02"', '"\\"port\\": 1"']),
)


def objects(values):
    pairs = st.lists(st.tuples(KEYS.map(json.dumps), values), max_size=3)
    colon = st.sampled_from([":", ": ", " :"])
    return st.builds(lambda some, mark: "{" + ",".join(map(mark.join, some)) + "}", pairs, colon)


def arrays(values):
    return st.lists(values | st.just("null"), max_size=2).map(lambda some: f"[{','.join(some)}]")


RECORDS = objects(st.recursive(PLAIN, lambda inner: objects(inner) | arrays(inner), max_leaves=3))
FAULTS = st.sampled_from(["", " ", "# note", "[1]", "null", '{"a": 1', '{"a": 1}{}', '{"a": tru}'])


def outcome(path, few_bytes, needed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_regular, "FEW_BYTES", few_bytes)
        patch.setattr(json_regular, "_SAMPLE_LINES", 4)
        try:
            return cells(path, needed=needed)
        except InputError as error:
            return str(error)


@settings(max_examples=150)
@given(
    st.lists(RECORDS | RECORDS | FAULTS, max_size=4), st.sampled_from([(), NEEDED]), st.booleans()
)
def test_any_lines(tmp_path_factory, lines, needed, sampled):
    lines = USUAL * 6 + lines * (3 if sampled else 1) + USUAL * 6
    path = save(tmp_path_factory.getbasetemp(), "\n".join(lines))
    assert outcome(path, 0, needed) == outcome(path, 10**9, needed)


@pytest.mark.parametrize("needed", [(), NEEDED])
def test_usual_lines_are_not_parsed_one_by_one(needed, tmp_path, monkeypatch):
    parsed, loads = [], json.loads
    monkeypatch.setattr(json, "loads", lambda text: parsed.append(text) or loads(text))
    path = save(tmp_path, "\r\n".join([*USUAL * 2000, '{"port": 1, "port": 2, "late": 3}', ""]))
    assert cells(path, needed=needed)[-1]["port"] == "2"
    assert sum(map(len, parsed)) < 500


@pytest.mark.parametrize("needed", [(), NEEDED])
def test_a_repeated_key_has_its_last_value_even_if_that_is_null(needed, tmp_path):
    path = save(tmp_path, "\n".join([*USUAL * 2000, *['{"port": 1, "port": null}'] * 3]))
    assert cells(path, needed=needed)[-3:] == [{}] * 3


@pytest.mark.parametrize("file", ["suricata/eve.json", "zeek/conn.json.log"])
def test_real_logs(file, monkeypatch):
    monkeypatch.setattr("rulegen.table.io.lines.BLOCK_BYTES", 900_000)

    def found():
        table = read(public_file(file), label="proto")
        return table.columns, cells(public_file(file))

    fast = found()
    monkeypatch.setattr(json_regular, "FEW_BYTES", 10**9)
    assert fast == found()
