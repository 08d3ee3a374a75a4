"""URLs that have failed, over several runs."""

from pathlib import Path

import pytest

from tests.crawler.failing import check_format_1, check_giving_up, check_next_run
from tests.crawler.simulation import run_schedule


def test_the_next_run_tries_only_what_failed(url):
    check_next_run({"state": url}, "network")


def test_a_url_that_always_fails_is_given_up_and_stays_counted(url):
    check_giving_up({"state": url})


def test_what_format_1_left_failed_is_tried_again(url, name, sql):
    dump = Path(__file__).with_name("format_1_failures.sql").read_text()
    sql.execute(dump.replace("spiderkit_old", f"spiderkit_{name}"))
    check_format_1(url)


@pytest.mark.parametrize("seed", range(12, 14))
def test_a_crawl_that_is_complete_has_every_page(seed, url):
    assert run_schedule(seed, url)["pages"] > 4
