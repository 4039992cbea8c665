import json

import pytest

from rulegen.pipeline.diff import diff
from tests.support.commands import run

POLICY = """\
format: rulegen/1
default: normal
features:
  bytes: {type: number}
  service: {type: category}
rules:
  - if: [{feature: bytes, gt: 100}, {feature: service, in: [dns]}]
    then: tunnel
  - if: [{feature: service, in: [telnet]}]
    then: backdoor
"""
ROWS = "bytes,service\n150,dns\n180,dns\n500,dns\n50,dns\n9,telnet\n9,ssh\nInfinity,ssh\n1,ssh\n"


@pytest.fixture
def versions(tmp_path):
    def write(*replacements):
        text = POLICY
        for replacement in replacements:
            assert replacement[0] in text
            text = text.replace(*replacement)
        (tmp_path / "old.yaml").write_text(POLICY)
        (tmp_path / "new.yaml").write_text(text)
        return tmp_path / "old.yaml", tmp_path / "new.yaml"

    return write


def report(*arguments, status=1, stdin=None):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    printed = run("diff", *arguments, "--json", status=status, stdin=stdin).stdout
    return json.loads(printed, parse_constant=refuse)


def test_the_same_verdicts_written_another_way_are_equal(versions):
    in_two = "gt: 100, le: 200}, {feature: service, in: [dns]}]\n    then: tunnel\n"
    pair = versions(("gt: 100}", in_two + "  - if: [{feature: bytes, gt: 150}"))
    assert run("diff", *pair).stdout.startswith("Equal")
    assert report(*pair, status=0)["equal"]
    assert diff(*pair).equal


def test_a_moved_threshold_shows_as_a_slice_and_a_move(versions):
    text = run("diff", *versions(("gt: 100", "gt: 200")), status=1).stdout
    assert "the verdict changes only here.\n  tunnel -> normal\n" in text
    assert "IF 100 < bytes <= 200 AND service is dns\n" in text
    assert "for example: bytes = 200, service = dns\n" in text
    assert "0 added, 0 removed, 1 changed, 1 kept." in text
    assert "moved: bytes > 100 -> bytes > 200" in text


def test_real_rows_come_first_and_rank_the_regions(versions):
    pair = versions(("gt: 100", "gt: 200"), ("[telnet]", "[ssh]"))
    text = run("diff", *pair, "--data", "-", stdin=ROWS, status=1).stdout
    assert text.startswith("Rows that get another verdict: 6 of 8 (75.00%):\n  3  normal -> back")
    result = report(*pair, "--data", "-", stdin=ROWS)
    flips = [("normal", "backdoor", 3), ("tunnel", "normal", 2), ("backdoor", "normal", 1)]
    assert [tuple(flip.values()) for flip in result["data"]["flips"]] == flips
    assert [(r["old"], r["new"], r["rows"]) for r in result["regions"]] == flips
    assert result["regions"][1]["example"] == {"bytes": 150, "service": "dns"}


def test_a_difference_that_no_row_shows_still_fails(versions):
    result = report(*versions(("gt: 100", "gt: 101")), "--data", "-", stdin=ROWS)
    assert (result["data"]["flipped"], result["regions"][0]["rows"]) == (0, 0)


def test_infinity_in_an_example_is_valid_json(versions):
    pair = versions(("[telnet]", "[telnet, ssh]"))
    result = report(*pair, "--data", "-", stdin="bytes,service\nInfinity,ssh\n")
    assert result["regions"][0]["example"]["bytes"] == "inf"


def test_a_list_cut_short_says_so(versions):
    pair = versions(("gt: 100", "gt: 200"), ("[telnet]", "[ssh]"))
    result = report(*pair, "--regions", 2)
    assert (len(result["regions"]), result["regions_complete"]) == (2, False)
    assert "at least 1" in run("diff", *pair, "--regions", 0, status=2).stderr


def test_a_new_default_is_a_difference_with_every_rule_kept(versions):
    text = run("diff", *versions(("default: normal", "default: unknown")), status=1).stdout
    assert "Changed `default`: normal -> unknown" in text
    assert "2 kept" in text


def test_overrides_count(versions):
    allow = "rules:\n  - {override: true, if: [{feature: bytes, le: 5}], then: normal}\n"
    result = report(*versions(("rules:\n", allow)))
    assert [(r["old"], r["new"]) for r in result["regions"]] == [("backdoor", "normal")]
    assert len(result["rules"]["added"]) == 1


def test_each_policy_reads_the_rows_in_its_own_way(versions):
    pair = versions(("{type: number}", "{type: category}"), ("gt: 100", "in: ['150']"))
    result = report(*pair, "--data", "-", stdin=ROWS)
    assert result["data"]["flips"] == [{"old": "tunnel", "new": "normal", "rows": 2}]
    assert result["regions"][0]["rows"] == 2
    assert {"name": "type", "feature": "bytes", "old": "number", "new": "category"} in (
        result["settings"]
    )
    assert "Changed `type` of bytes: number -> category" in run("diff", *pair, status=1).stdout


def test_odd_text_stays_on_its_line(versions):
    text = run("diff", *versions(("[telnet]", '["a\\nb\\e[2J"]')), status=1).stdout
    assert 'service is "a\\nb\\x1b[2J"' in text


def test_a_missing_file_is_bad_input(versions, tmp_path):
    old, _ = versions()
    assert "absent.yaml" in run("diff", old, tmp_path / "absent.yaml", status=2).stderr


LABELLED = """\
bytes,service,label
150,dns,normal
180,dns,tunnel
190,dns,
9,telnet,backdoor
500,dns,tunnel
120,dns,normal
"""


def test_labels_tell_fixes_from_lost_attacks(versions, tmp_path):
    pair, rows = versions(("gt: 100", "gt: 200")), tmp_path / "rows.csv"
    rows.write_text(LABELLED)
    found = report(*pair, "--data", rows)["data"]
    assert [found[key] for key in ("flipped", "fixed", "broke", "attacks_lost")] == [4, 2, 1, 1]
    (broken,) = found["broken"]
    assert (broken["line"], broken["record"]) == (3, {"bytes": 180, "service": "dns"})
    printed = run("diff", *pair, "--data", rows, status=1).stdout
    assert "fixed 2, broke 1." in printed
    assert "rows.csv:3  tunnel -> normal, labelled tunnel\n    bytes = 180," in printed


def test_the_rows_may_be_labelled_by_their_file_and_picked_from_python(versions, tmp_path):
    pair, rows = versions(("gt: 100", "gt: 200")), tmp_path / "rows.csv"
    rows.write_text(ROWS)
    assert "fixed" not in report(*pair, "--data", rows)["data"]
    (copy := tmp_path / "copy.csv").write_text(ROWS)
    found = report(*pair, "--data", f"normal={rows}", "--data", f"tunnel={copy}")["data"]
    assert (found["fixed"], found["broke"]) == (2, 2)
    assert diff(*pair, rows, where="service=dns").flips.rows == 4


def test_changed_thresholds_alerts_and_where_are_shown(versions):
    old, new = versions(("then: tunnel", "then: tunnel\n    alert: {at_least: 20}"))
    for path, every in ((old, 60), (new, 3600)):
        alerts = f"alerts: {{time: ts, by: [src], every: {every}}}\n"
        path.write_text(path.read_text().replace("rulegen/1", "rulegen/2") + alerts)
    printed = run("diff", old, new).stdout
    assert "Their alerts differ." in printed
    assert "`alerts`: every 1 minute of ts by src -> every 1 hour of ts by src" in printed
    assert "alert: 1 hit for one src in 1 minute -> 20 hits for one src in 1 hour" in printed
    assert report(old, new, status=0)["rules"]["changed"][0]["new"]["alert"] == {"at_least": 20}
    new.write_text(old.read_text() + "where: [{feature: service, in: [dns]}]\n")
    assert "`where`: not set -> service is dns" in run("diff", old, new, status=1).stdout
