import subprocess
import sys
from pathlib import Path

import pytest

RECIPES = Path(__file__).parents[2] / "docs" / "recipes"


@pytest.mark.parametrize("recipe", ["all_cores.py", "dask_cluster.py"])
def test_a_recipe_crawls_its_demo_sites(url, tmp_path, recipe):
    command = [sys.executable, RECIPES / recipe, url]
    run = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True)
    assert run.stdout.splitlines()[-1] == "8 pages, finished"
