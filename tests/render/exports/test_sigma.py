"""What is particular to Sigma. Its verdicts are checked with every other target's."""

from dataclasses import replace

import pyarrow as pa
import pytest
import yaml

import rulegen
from rulegen.errors import InputError
from rulegen.model import (
    Alert,
    Alerts,
    Bound,
    Feature,
    NumberSet,
    Range,
    Rule,
    RuleCounts,
    Subnets,
    Suffixes,
    Tally,
    VerdictInfo,
    WorstCapture,
)
from rulegen.render import render
from rulegen.render.options import SIEMS, ExportOptions
from rulegen.render.targets.sigma.schemas import SCHEMAS
from rulegen.render.wording import claim
from tests.support.commands import run
from tests.support.conditions import above, at_most, one_of
from tests.support.data import FLOWS
from tests.support.engines import sigma
from tests.support.engines.targets import for_targets, typed_table
from tests.support.models import every_record, random_rules
from tests.support.policies import flow_policy, policy

X = Feature("x", "number")
HISTORY = Feature("history", "category")


def documents(rules, **options):
    return list(map(yaml.safe_load, render(rules, "sigma", ExportOptions(**options)).values()))


def with_schema(rules, **settings):
    return replace(rules, schema=replace(rules.schema, **settings))


def detection(rules, **options):
    return documents(rules, **options)[-1]["detection"]


@pytest.fixture(scope="module")
def trained():
    return rulegen.train(FLOWS).rules


def test_rules_pass_the_validators_and_convert_in_every_backend(trained):
    ports = policy([Feature("port", "category")], Rule((one_of("port", "80", "443"),), "web"))
    for rules in (trained, flow_policy(), ports, random_rules(5, most=9)):
        files = render(with_schema(rules, missing_seen=("", "-")), "sigma")
        assert files
        assert sigma.issues(files) == set()
        for backend in sigma.BACKENDS:
            assert all(query for _, query in sigma.convert(files, backend))


def test_the_validators_can_fail():
    rules = policy([HISTORY], Rule((one_of("history", "a*"),), "attack"))
    assert sigma.issues(render(rules, "sigma")) == {"EscapedWildcardIssue"}


def test_a_rule_says_what_it_detects_and_what_it_may_claim(trained):
    for rule, document in zip(trained.rules, documents(trained), strict=True):
        assert document["title"].startswith(rule.verdict)
        assert claim(trained) in document["description"]
        assert document["rulegen"]["fingerprint"] == trained.fingerprint
        assert document["rulegen"].get("precision") == trained.held_out.rules[rule.id].precision


@pytest.mark.parametrize(
    ("correct", "covered", "level"),
    [(500, 500, "high"), (10, 10, "medium"), (20, 100, "low"), (0, 0, "medium")],
)
def test_the_level_follows_the_evidence(correct, covered, level):
    rules = policy([X], Rule((above("x", 0),), "attack", "r"))
    counts = RuleCounts(covered, covered, covered, correct, covered - correct)
    (document,) = documents(replace(rules, held_out=Tally(1000, {"r": counts})))
    assert document["level"] == level


def test_an_allow_list_changes_no_level(trained):
    files = rulegen.export(trained, "sigma", overrides=FLOWS.with_name("overrides.yaml"))
    allowed = {each["id"]: each for each in map(yaml.safe_load, files.values())}
    for document in documents(trained):
        now = allowed[document["id"]]
        assert (now["level"], now["falsepositives"]) == (
            document["level"],
            document["falsepositives"],
        )
    assert "before the allow-list" in "".join(files.values())


def test_a_rule_keeps_its_uuid_when_the_others_change(trained):
    fewer = replace(trained, rules=trained.rules[1:])
    assert [each["id"] for each in documents(fewer)] == [d["id"] for d in documents(trained)[1:]]


def test_default_verdicts_and_dead_rules_get_no_file(caplog):
    allowed, dead = Rule((above("x", 5),), "normal"), Rule((above("x", 9),), "dos", "dead")
    (document,) = documents(policy([X], allowed, dead, Rule((above("x", 0),), "scan")))
    assert document["rulegen"]["verdict"] == "scan"
    assert "Rule dead can never fire" in caplog.text


def test_long_titles_and_like_ids_stay_distinct():
    long_test = one_of("history", *(f"value-{n}" for n in range(99)))
    rules = policy(
        [HISTORY], *(Rule((long_test,), "attack", name) for name in ("a/b", "A b", "脐"))
    )
    files = render(rules, "sigma")
    assert len({name.lower() for name in files}) == 3
    assert sigma.issues(files) == set()


def seen(rules, *values, name="history"):
    return replace(rules, training=Tally(0, {}, categories={name: frozenset(values)}))


@pytest.mark.parametrize(
    ("listed", "others", "key"),
    [
        (["D", "S"], ["Dd"], "flags"),
        (["S"], ["Dd"], "flags"),
        (["D", "S"], ["d"], "flags|cased"),
        (["ShADadfF", "ShR"], ["D"], "flags|cased"),
        (["ShR"], ["D"], "flags"),
    ],
)
def test_cased_is_used_only_where_there_is_a_sign_that_case_counts(listed, others, key):
    rules = policy([Feature("flags", "category")], Rule((one_of("flags", *listed),), "attack"))
    (document,) = documents(seen(rules, *listed, *others, name="flags"))
    assert list(document["detection"]["selection"]) == [key]
    assert ("Splunk" in document["description"]) == key.endswith("cased")


@for_targets("sigma")
def test_a_history_that_training_never_saw_in_another_case_does_not_match(target):
    rules = seen(policy([HISTORY], Rule((one_of("history", "Sr"),), "attack")), "Sr", "D")
    (document,) = documents(rules)
    assert set(document["detection"]["selection"]["history|cased"]) == {"Sr"}
    assert target.verdicts(rules, pa.table({"history": ["Sr", "SR"]})) == ["attack", rules.default]
    for backend in sigma.BACKENDS:
        assert "Sr" in sigma.convert(render(rules, "sigma"), backend)[0][1]


@for_targets("sigma")
def test_values_that_differ_only_in_case_are_told_apart(target):
    # The SQLite backend ignores case in a value that holds an underscore, unless told not to.
    rules = seen(policy([HISTORY], Rule((one_of("history", "s_f"),), "attack")), "s_f", "S_F")
    assert target.verdicts(rules, pa.table({"history": ["s_f", "S_F"]})) == ["attack", "normal"]


def test_a_small_threshold_is_a_number_to_yaml():
    (document,) = documents(policy([X], Rule((at_most("x", 1e-06),), "attack")))
    assert document["detection"]["selection"] == {"x|lte": 1e-06}


def test_a_field_that_sigma_cannot_name_is_refused_until_it_is_renamed():
    rules = policy([Feature("a|b", "number")], Rule((above("a|b", 0),), "attack", "r-1"))
    with pytest.raises(InputError, match=r"Rule r-1 .*--field-map"):
        documents(rules)
    assert "Kusto" not in documents(rules, field_map={"a|b": "ab"})[0]["description"]
    assert "Kusto" in documents(rules, field_map={"a|b": "a.b"})[0]["description"]


def test_the_command_writes_a_file_for_each_rule(tmp_path):
    (tmp_path / "rules.yaml").write_text(render(flow_policy(), "yaml"))
    run("export", tmp_path / "rules.yaml", "--format", "sigma", "-o", tmp_path / "sigma")
    names = sorted(path.name for path in (tmp_path / "sigma").iterdir())
    assert names == ["rulegen_r_1_backdoor.yml", "rulegen_r_2_flood.yml"]


@pytest.mark.parametrize(
    ("evidence", "level", "said"),
    [
        ({"background": Tally(1000, {"r": RuleCounts(covered=270)})}, "low", "270 of 1,000 rows"),
        ({"background": Tally(1000, {"r": RuleCounts(covered=5)})}, "medium", "5 of 1,000 rows"),
        ({"background": Tally(1000, {"r": RuleCounts()})}, "high", "0 of 1,000 rows"),
        ({"worst_captures": {"r": WorstCapture("office", 73, 744)}}, "low", "capture, office"),
    ],
)
def test_the_level_follows_the_worst_evidence(evidence, level, said):
    rules = policy([X], Rule((above("x", 0),), "attack", "r"))
    held_out = Tally(1000, {"r": RuleCounts(500, 500, 500, 500)}, {"normal": {"normal": 500}})
    (document,) = documents(replace(rules, held_out=held_out, **evidence))
    assert document["level"] == level
    assert said in document["falsepositives"][0]


def test_verdicts_give_a_rule_its_meaning_to_a_soc():
    info = VerdictInfo(("attack.t1046",), "critical", "SOC: #2", ("https://example.org/a",), "Scan")
    rules = replace(policy([X], Rule((above("x", 0),), "scan")), verdict_info={"scan": info})
    (document,) = documents(rules)
    assert document["description"].startswith("Scan\nIF x > 0")
    said = [document[key] for key in ("tags", "level", "author", "references")]
    assert said == [["attack.t1046"], "critical", "SOC: #2", ["https://example.org/a"]]


def test_the_logsource_is_what_training_read_unless_another_is_given(trained):
    assert documents(trained)[0]["logsource"] == {"category": "network", "service": "connection"}
    eve = with_schema(trained, logsource="suricata/eve")
    assert documents(eve)[0]["logsource"] == {"product": "suricata", "service": "eve"}
    assert documents(eve, logsource="a/b")[0]["logsource"] == {"product": "a", "service": "b"}
    with pytest.raises(InputError, match="PRODUCT/SERVICE"):
        documents(eve, logsource="zeek")


def test_the_date_is_the_policys_own(trained):
    assert str(documents(trained)[0]["date"]) == trained.schema.date


def allowing(*subnets):
    hosts = Subnets(feature="src", values=subnets, missing=False)
    allow = Rule((hosts,), "normal", "our-scanner", note="Runs at night.", override=True)
    return policy([X, Feature("src", "category")], allow, Rule((above("x", 0),), "scan", "r"))


def test_an_allow_list_is_a_filter_under_its_own_name_and_note():
    rules = allowing("10.0.0.0/8")
    assert detection(rules) == {
        "selection": {"x|gt": 0},
        "filter_our_scanner": {"src|cidr": "10.0.0.0/8", "src|neq": None},
        "condition": "selection and not 1 of filter_*",
    }
    assert "  # Runs at night.\n  filter_our_scanner:" in render(rules, "sigma").popitem()[1]


@for_targets("sigma")
@pytest.mark.parametrize("missing", [False, True])
def test_a_long_allow_list_of_numbers(target, missing):
    ports = NumberSet(feature="x", values=tuple(map(float, range(50))), missing=missing)
    rules = policy([X], Rule((ports,), "normal", override=True), Rule((), "scan"))
    verdicts = target.verdicts(rules, pa.table({"x": [49, 50, None]}))
    assert verdicts == ["normal", "scan", "normal" if missing else "scan"]


def test_a_long_allow_list_stays_one_list_and_names_the_backend_that_misreads_it(caplog):
    subnets = [f"10.0.{n}.0/24" for n in range(200)]
    assert detection(allowing(*subnets))["filter_our_scanner"]["src|cidr"] == subnets
    assert "splunk_spl2" in caplog.text


@pytest.mark.parametrize(
    ("source", "spellings"),
    [
        ({"missing_seen": ("", "?")}, [{"history": ["", "\\?"]}]),
        ({"missing_seen": ("",), "logsource": "zeek/conn"}, [{"history": "-"}]),
        ({"missing_seen": (), "missing_spellings": ("", "unset")}, [{"history": "unset"}]),
    ],
)
def test_only_the_sources_spellings_of_missing_are_listed(source, spellings):
    rules = policy([HISTORY], Rule((one_of("history", missing=True),), "attack"), **source)
    assert detection(rules)["selection_history"] == [*spellings, {"history": None}]


@for_targets("sigma")
def test_a_question_mark_is_missing_and_no_wildcard(target):
    rows = [{"c": c, "label": "attack" if c == "?" else "normal"} for c in "?ab"] * 40
    rules = rulegen.train(rows, label="label", test_size=0).rules
    assert target.verdicts(rules, pa.table({"c": ["?", "a"]})) == ["attack", "normal"]


@for_targets("sigma")
def test_the_policys_where_is_part_of_every_rule(target):
    kind = Feature("kind", "category")
    rules = policy([X, kind], Rule((above("x", 0),), "attack"), where=(one_of("kind", "flow"),))
    table = pa.table({"x": [1, 1, 1], "kind": ["flow", "dns", None]})
    assert target.verdicts(rules, table) == ["attack", "normal", "normal"]


@pytest.mark.parametrize(
    ("booleans", "written"),
    [
        (("false", "true"), {"b": True}),
        (("0", "1"), {"b": 1}),
        (("F", "T"), [{"b": True}, {"b": "T"}]),
    ],
)
def test_a_boolean_is_written_in_its_type_and_as_the_source_spelt_it(booleans, written):
    feature = Feature("b", "category", booleans=booleans)
    rules = policy([feature], Rule((one_of("b", booleans[1]),), "attack"), missing_seen=("",))
    assert next(iter(detection(rules).values())) == written


def test_what_sigma_cannot_say_is_refused_with_the_rule_and_the_reason():
    since = Range.of("ts", Bound("ge", 0.0, "1970-01-01T00:00:00Z"), missing=False)
    with pytest.raises(InputError, match="Rule r tests ts, but Sigma cannot compare times"):
        documents(policy([Feature("ts", "time")], Rule((since,), "attack", "r")))
    zeek = [Feature("id.resp_p", "number"), Feature("id.orig_h", "category")]
    ipv6 = Subnets(feature="id.orig_h", values=("2001:db8::/32",), missing=False)
    with pytest.raises(InputError, match=r"Rule r tests id\.orig_h, but .* only IPv4"):
        documents(policy(zeek, Rule((ipv6,), "attack", "r")), siem="sentinel_asim")
    suffix = Suffixes(feature="id.orig_h", values=(".org",), missing=False)
    with pytest.raises(InputError, match=r"Rule r .* letter case"):
        documents(policy(zeek, Rule((suffix,), "attack", "r")), siem="splunk_cim")


def test_a_named_field_map_is_only_for_sigma_and_for_zeek(trained):
    assert tuple(SCHEMAS) == SIEMS
    with pytest.raises(InputError, match="only for sigma"):
        rulegen.export(trained, "sql", field_map="splunk_cim")
    with pytest.raises(InputError, match="is for Zeek's conn log"):
        rulegen.export(trained, "sigma", field_map="splunk_cim")


def test_a_policy_that_knows_no_benign_class_gets_no_sigma_rules(trained):
    with pytest.raises(InputError, match="--benign"):
        documents(with_schema(trained, benign=None))


def test_a_correlation_takes_its_rules_threshold_and_the_field_map():
    rule = Rule((above("x", 0),), "scan", "r", alert=Alert(30, "port", every=60))
    rules = replace(policy([X], rule), alerts=Alerts("ts", ("src",), 3600))
    files = rulegen.export(rules, "sigma", alerts=True, field_map={"src": "src_ip", "port": "dpt"})
    counted, correlation = yaml.safe_load_all(files["rulegen_r_scan.yml"])
    assert correlation["correlation"] == {
        "type": "value_count",
        "rules": [counted["name"]],
        "group-by": ["src_ip"],
        "timespan": "1m",
        "condition": {"gte": 30, "field": "dpt"},
    }
    ((_, query),) = sigma.convert(files, "splunk")
    assert "dc(dpt) as value_count by _time src_ip" in query
    with pytest.raises(InputError, match="does not say how hits become alerts"):
        documents(replace(rules, alerts=None), alerts=True)


@for_targets("sigma")
@pytest.mark.parametrize("seed", range(12))
def test_a_number_that_stands_for_missing(target, seed):
    rules = with_schema(random_rules(seed), missing_spellings=("", "-1", "7"))
    records = [record | {"x": code} for record in every_record()[::3] for code in (-1.0, 7.0, 8.0)]
    expected = [rules.verdict(r if r["x"] == 8 else r | {"x": None}) for r in records]
    assert target.verdicts(rules, typed_table(rules.schema.features, records)) == expected
