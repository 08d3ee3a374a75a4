import subprocess
import sys
from pathlib import Path

RECIPE = Path(__file__).parents[2] / "docs" / "recipes" / "own_fetcher.py"


def test_the_second_crawl_comes_from_the_cache(tmp_path):
    run = subprocess.run([sys.executable, RECIPE], cwd=tmp_path, capture_output=True, text=True)
    assert run.stderr == ""
    assert run.stdout.splitlines() == [
        "first crawl: ['Home', 'Tea'], 3 downloads",
        "second crawl: ['Home', 'Tea'], 0 downloads",
    ]
