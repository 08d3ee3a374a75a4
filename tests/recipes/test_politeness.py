import subprocess
import sys
from pathlib import Path

RECIPE = Path(__file__).parents[2] / "docs/recipes/own_politeness.py"


def test_own_politeness(tmp_path):
    output = subprocess.check_output([sys.executable, RECIPE], cwd=tmp_path, text=True, timeout=60)
    outcomes = {line.rpartition("/")[2]: line.split()[0] for line in output.splitlines()}
    assert outcomes == {"": "200", "staff": "robots", "a": "200", "b": "200", "c": "quota"}
