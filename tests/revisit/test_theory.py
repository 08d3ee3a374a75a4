"""The estimates and the shares of a budget, against values worked out from the formulas."""

import math
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spiderkit import Link, Observation, Page, Request, Response, Visit
from spiderkit.revisit import change_rate, statistics
from spiderkit.revisit._sharing import (
    Kind,
    evenly,
    for_age,
    for_freshness,
    in_proportion,
    share,
    spending,
)

HOUR, DAY = 3600, 86_400
FIVE = {Kind(rate, 1): 1 for rate in (1, 2, 3, 4, 5)}
WEB_MIX = {Kind(1 / days, 1): n for days, n in {1: 23, 7: 15, 30: 16, 120: 16, 365: 30}.items()}


def freshness(rate, frequency):
    return -math.expm1(-rate / frequency) * frequency / rate if frequency else 0.0


def age(rate, frequency):
    r = rate / frequency
    return (1 / 2 - 1 / r - math.expm1(-r) / r**2) / frequency


def mean(measure, rule, pages, budget):
    frequencies = share(rule, pages, budget)
    return fmean([measure(kind.rate, frequencies(kind)) for kind in pages], pages.values())


def page(*seen, url="http://a.test/", status=200, change="same", **visit):
    observations = tuple(
        Observation(interval=interval, changed=changed, age=next(iter(dated), None))
        for interval, changed, *dated in seen
    )
    return Page(
        key=url,
        link=Link(url=url),
        response=Response(request=Request(url), status=status),
        change=change,
        visit=Visit(
            at=0, seen_at=0, status=status, revisits=len(seen), observations=observations, **visit
        ),
    )


@pytest.mark.parametrize(
    ("rule", "five", "mix"),
    [
        (evenly, 0.3651, 0.573),
        (in_proportion, 0.3167, 0.129),
        (for_freshness, 0.3739, 0.616),
    ],
)
def test_freshness(rule, five, mix):
    assert mean(freshness, rule, FIVE, 5) == pytest.approx(five, abs=5e-5)
    assert mean(freshness, rule, WEB_MIX, 100 / 30) == pytest.approx(mix, abs=5e-4)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (for_freshness, [1.150, 1.358, 1.354, 1.138, 0]),
        (for_age, [0.835, 0.968, 1.034, 1.071, 1.093]),
    ],
)
def test_best_frequencies(rule, expected):
    assert list(map(share(rule, FIVE, 5), FIVE)) == pytest.approx(expected, abs=6e-4)


def test_best_age():
    assert mean(age, for_age, WEB_MIX, 100 / 30) == pytest.approx(4.30, abs=5e-3)


def powers(low, high):
    return st.floats(low, high).map(lambda exponent: 10**exponent)


@given(
    rule=st.sampled_from([evenly, in_proportion, for_freshness, for_age]),
    pages=st.dictionaries(
        st.builds(Kind, powers(-3.5, 3.3), powers(-12, 12)), st.integers(1, 10**6), min_size=1
    ),
    budget=powers(-1, 9),
    floor=powers(-4, 0),
)
def test_the_budget_is_spent_exactly(rule, pages, budget, floor):
    frequencies = share(rule, pages, budget, floor)
    assert spending(frequencies, pages) == pytest.approx(budget, rel=1e-3)
    assert min(map(frequencies, pages)) >= 0.999 * min(floor, budget / sum(pages.values()))


def test_rate_from_irregular_visits():
    seen = page((6 * HOUR, True), (4 * HOUR, False), (3 * HOUR, True), (7 * HOUR, False))
    assert change_rate(seen) * 20 / 24 == pytest.approx(2.666, abs=5e-4)


def test_rate_of_a_page_that_always_changed_is_finite():
    assert change_rate(page(*[(DAY, True)] * 10)) == pytest.approx(-math.log(0.5 / 10.5), 1e-4)


def test_rate_from_dates():
    assert change_rate(page((DAY, True, HOUR), (DAY, True, 3 * HOUR))) == pytest.approx(12)


def test_rate_without_changes_or_revisits():
    assert change_rate(page((DAY, False))) == 0
    assert change_rate(page()) is None


def test_statistics_of_a_collection_and_its_hosts():
    pages = [
        page((2 * DAY, True, DAY), changed_at=0),
        page((DAY, False)),
        page(url="http://b.test:81/", change="new", first_seen_at=50),
        page((DAY, True), url="http://b.test:81/gone", status=404, changed_at=20),
        page(url="http://b.test:81/broken", status=404),
    ]
    total = statistics(iter(pages), now=DAY)
    assert (total.pages, total.revisited, total.changed) == (3, 2, 1)
    assert (total.appeared, total.vanished) == (1, 1)
    assert total.change_rate == pytest.approx(0.5)
    assert total.freshness == pytest.approx((math.exp(-1) + 1) / 2)
    assert total.age == pytest.approx(DAY * math.exp(-1) / 2)
    assert total.hosts["a.test"].freshness == total.freshness
    assert (total.hosts["b.test:81"].pages, total.hosts["b.test:81"].freshness) == (1, None)
    lately = statistics(pages, now=DAY, since=30)
    assert (lately.changed, lately.appeared, lately.vanished) == (0, 1, 0)
    assert statistics([]).pages == 0
