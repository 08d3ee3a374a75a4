import spiderkit
from tests.crawler.explained import ask, check_stored
from tests.postgres.test_format import old_url  # noqa: F401


def test_a_database_gives_the_same_answers(url):
    check_stored(url)


def test_a_database_of_the_first_release(old_url):  # noqa: F811
    with spiderkit.open(old_url) as collection:
        codes = [ask(collection, path).code for path in ("/", "/gone", "/later", "/no")]
        assert codes == ["fetched", "failed", "waiting", "never_linked"]
