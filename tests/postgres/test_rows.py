from tests.export.paged_api import IDS, api, ids_in, scrape, scrape_until_killed


def test_rows_come_once_after_a_kill_and_again_in_a_refresh(url, tmp_path):
    site, path = api(), tmp_path / "rows.jsonl"
    with site.serve():
        arguments = site.url("/items"), url, path, "follow", "seed"
        scrape_until_killed(*arguments)
        scrape(*arguments)
        assert ids_in(path) == IDS
        scrape(*arguments, refresh=True)
    assert ids_in(path) == sorted(IDS * 2)
