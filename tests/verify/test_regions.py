import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegen.model import Categories, Range, Rows, Rule
from rulegen.verify import regions as regions_module
from rulegen.verify.regions import differing_regions
from tests.support.conditions import above, at_most, one_of
from tests.support.models import SCHEMA, every_record, random_rules
from tests.support.proofs import listing, models

RECORDS = every_record()


def inside(conditions, records=RECORDS):
    return [record for record in records if Rule(conditions, "").matches(record)]


def outcomes(old, new, records):
    return {(old.verdict(record), new.verdict(record)) for record in records}


@given(models, models, st.sampled_from([1, 3, 100]))
def test_regions_hold_only_their_change_and_say_whether_they_hold_every_one(old, new, most):
    regions = differing_regions(old, new, most)
    differing = [record for record in RECORDS if old.verdict(record) != new.verdict(record)]
    assert bool(regions.largest) == bool(differing)
    assert len(regions.largest) <= most
    listed = []
    for region in regions.largest:
        listed += inside(region.conditions)
        assert region.old != region.new
        assert inside(region.conditions, [region.example])
        held = [region.example, *inside(region.conditions)]
        assert outcomes(old, new, held) == {(region.old, region.new)}
    assert regions.complete or most < 100
    assert not regions.complete or all(record in listed for record in differing)
    shares = [region.share for region in regions.largest]
    assert shares == sorted(shares, reverse=True)


@given(models, models)
def test_no_region_has_a_condition_to_spare(old, new):
    for region in differing_regions(old, new, 5).largest:
        for spared in region.conditions:
            others = tuple(condition for condition in region.conditions if condition != spared)
            assert outcomes(old, new, inside(others)) != {(region.old, region.new)}


@given(models, models, st.integers())
def test_with_rows_regions_are_counted_ranked_and_shown_by_them(old, new, seed):
    records = random.Random(seed).choices(RECORDS, k=40)
    rows = Rows.of_records(SCHEMA.features, records)
    regions = differing_regions(old, new, 5, [rows, rows]).largest
    for region in regions:
        held = inside(region.conditions, records)
        assert region.rows == len(held)
        assert not held or any(region.example.items() <= record.items() for record in held)
    counts = [region.rows for region in regions]
    assert counts == sorted(counts, reverse=True)
    assert any(counts) == any(a != b for a, b in outcomes(old, new, records))


def test_a_moved_threshold_is_one_slice():
    web = one_of("service", "http")
    old, new = (listing(Rule((above("x", threshold), web), "dos")) for threshold in (10.5, 20.5))
    regions = differing_regions(old, new, 5)
    (region,) = regions.largest
    assert region.conditions == (Range(feature="x", gt=10.5, le=20.5, missing=False), web)
    assert (region.old, region.new, regions.complete) == ("dos", "normal", True)
    assert region.example == {"x": 20, "service": "http"}


def test_neighbouring_rules_make_one_region():
    low = Range(feature="x", gt=1, le=2, missing=False)
    pieces = [(x, one_of("service", s)) for x in (low, above("x", 2)) for s in ("dns", "ssh")]
    (region,) = differing_regions(listing(), listing(*(Rule(c, "dos") for c in pieces)), 5).largest
    assert region.conditions == (above("x", 1), one_of("service", "dns", "ssh"))


def test_a_region_can_be_every_other_category():
    old = listing(Rule((one_of("service", "dns", "ssh"),), "dos"))
    (region,) = differing_regions(old, listing(Rule((), "dos")), 5).largest
    others = Categories(
        feature="service", values=frozenset({"dns", "ssh"}), negated=True, missing=True
    )
    assert region.conditions == (others,)


@pytest.mark.parametrize("seed", range(10))
def test_the_answer_is_exact_with_no_sample_and_no_patience(seed, monkeypatch):
    monkeypatch.setattr(regions_module, "_STEPS_PER_REGION", 0)
    old = random_rules(seed, most=12)
    sliver = Range(feature="x", gt=7, le=math.nextafter(7, 8), missing=False)
    new = listing(Rule((sliver, at_most("y", 0)), "worm"), *old.rules)
    no_rows = [Rows.of_records(SCHEMA.features, [])] * 2
    assert {r.new for r in differing_regions(old, new, 5, no_rows).largest} == {"worm"}
    assert not differing_regions(old, old, 5, no_rows).largest
