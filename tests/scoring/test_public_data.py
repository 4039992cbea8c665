import rulegen
from benchmarks.tables import pair
from rulegen.pipeline.evaluate import evaluate
from rulegen.render.report import render_report
from tests.support.data import public_file


def prepared(name):
    public_file("nsl-kdd")
    return pair(name)


def test_a_policy_passes_on_its_own_test_file_and_decays_on_later_attacks():
    nsl = prepared("nsl")
    rules = rulegen.train(nsl.train).rules
    own = evaluate(rules, nsl.test, min_recall=0.95)
    assert own.passed
    assert not own.drift.rules
    later = evaluate(rules, prepared("nsl-official").test, min_recall=0.95)
    assert not later.passed
    assert "lost-precision" in {change.change for change in later.drift.rules}


def test_the_report_gives_the_recall_that_a_budget_costs():
    unsw = prepared("unsw")
    review = rulegen.train(unsw.train, test=unsw.test, max_fpr=0.01).review
    assert review.scores.false_positive_rate.share <= 0.01
    assert f"costs {100 * review.budget.recall_cost:.2f} points of recall" in render_report(review)


def test_one_infected_host_gives_rules_that_are_noisy_on_an_ordinary_log():
    capture = public_file("iot-23/capture-34-1.conn.log.labeled")
    review = rulegen.train(capture, background=public_file("zeek/conn.json.log")).review
    assert review.background.rows == 576
    assert {"noisy-rules", "few-hosts"} <= {notice.kind for notice in review.notices}
    assert "192.168." not in render_report(review)


def test_leaning_on_the_victims_tcp_window_is_warned_of():
    review = rulegen.train(public_file("cic-ids2017/webattacks_sample_10180.csv")).review
    leaned_on = {notice.column for notice in review.notices if notice.kind == "shortcut"}
    assert "Init_Win_bytes_backward" in leaned_on
