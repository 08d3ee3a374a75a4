from spiderkit.testing import Site


def test_quickstart_serves_its_own_site(output_of):
    *pages, summary = output_of("quickstart.py")
    assert [line.split()[0] for line in pages] == ["200", "200", "301", "---", "200", "200", "404"]
    assert summary.endswith("finished, 0 left")


def test_quickstart_crawls_a_url_as_typed(output_of):
    with Site({"/": "<title>Mine</title>"}).serve() as site:
        assert output_of("quickstart.py", site.url("").removeprefix("http://"))[0].endswith(
            "/ Mine"
        )


def test_service(output_of):
    trusted, stranger, invalid = output_of("service.py", warns="(private_address: 1)")
    assert (trusted, stranger) == ("Home, News", "private_address")
    assert invalid.startswith("refused: the seed")


def test_bare_parts(output_of):
    assert [line.split()[-1] for line in output_of("bare_parts.py")] == ["Home", "News"]


def test_search(output_of):
    assert [line.partition(" <")[0] for line in output_of("search.py")[::2]] == [
        "Crème brûlée",
        "Menu",
    ]
