"""A scraper against a real Django admin, with a login that expires and a process that is killed."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import pytest

pytest.importorskip("django")

SCRAPER = """
import sys
import spiderkit
from spiderkit.export import RowWriter
from spiderkit.fetchers import Login

admin = sys.argv[1]
login = Login(admin + "login/", {"Username": "ann", "Password": "open sesame"})
crawl = spiderkit.crawl(
    admin + "sites/site/", fetcher=login, state="crawl.db", follow=False, delay=0, per_host=4
)
with RowWriter("records.jsonl") as rows:
    for page in crawl:
        # A record's query only says which list to go back to.
        crawl.follow(page, page.css("#result_list tbody a::attr(href)").re("^[^?]+"))
        crawl.follow(page, page.css(".paginator a[href^='?p='], a.deletelink"))
        if name := page.css("#id_name::attr(value)").get():
            rows.write(page, {"name": name})
            print(name, flush=True)
assert crawl.stats.complete and crawl.stats.skipped["action"]
"""


@contextmanager
def running(folder, *arguments):
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.timeout(300)
def test_every_record_once_after_five_kills_and_nothing_deleted(tmp_path):
    with running(tmp_path, Path(__file__).with_name("django_admin.py"), "open sesame") as server:
        admin = f"http://127.0.0.1:{int(server.stdout.readline())}/admin/"
        for records in (1, 26, 3, 10, 33):
            with running(tmp_path, "-c", SCRAPER, admin) as scraper:
                assert len(list(islice(scraper.stdout, records))) == records
        with running(tmp_path, "-c", SCRAPER, admin) as scraper:
            assert scraper.communicate()[0] and scraper.returncode == 0

    lines = (tmp_path / "records.jsonl").read_text().splitlines()
    names = sorted(f"Record {number}" for number in range(130))
    assert sorted(json.loads(line)["name"] for line in lines) == names
    with closing(sqlite3.connect(tmp_path / "django.db")) as database:
        assert sorted(name for [name] in database.execute("SELECT name FROM django_site")) == names
    requests = (tmp_path / "requests.log").read_text().splitlines()
    assert not [line for line in requests if "/delete/" in line]
    logins = [line for line in requests if line.startswith("POST")]
    assert set(logins) == {"POST /admin/login/ 302"}
    expiries = sum(line.endswith("/change/ 200") for line in requests) // 25
    assert 6 < len(logins) <= 6 + expiries
