import runpy

from tests.recipes.running import RECIPES

TestCachingFetcher = runpy.run_path(str(RECIPES / "own_fetcher.py"))["TestCachingFetcher"]


def test_the_second_crawl_comes_from_the_cache(output_of):
    assert output_of("own_fetcher.py") == [
        "first crawl: ['Home', 'Tea'], 3 downloads",
        "second crawl: ['Home', 'Tea'], 0 downloads",
    ]
