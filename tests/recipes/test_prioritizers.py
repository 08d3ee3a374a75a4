import subprocess
import sys
from pathlib import Path

RECIPES = Path(__file__).parents[2] / "docs/recipes"


def paths_printed(recipe, folder):
    command = [sys.executable, RECIPES / recipe]
    output = subprocess.check_output(command, cwd=folder, text=True, timeout=60)
    return ["/" + line.split("/", 3)[3] for line in output.splitlines()]


def test_own_prioritizer(tmp_path):
    paths = paths_printed("own_prioritizer.py", tmp_path)
    assert paths[:3] == ["/", "/docs/install", "/old/1"]
    assert paths[-1] == "/old/2"


def test_focused(tmp_path):
    paths = paths_printed("focused.py", tmp_path)
    assert len(paths) == 10
    assert all(path.startswith("/17/") for path in paths)
