import subprocess
import sys
from pathlib import Path

RECIPES = Path(__file__).parents[2] / "docs" / "recipes"


def test_own_parser(tmp_path):
    command = [sys.executable, RECIPES / "own_parser.py"]
    output = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    results = sorted(line.split()[1] for line in output.splitlines())
    assert results == ["Milk", "Shop", "Tea", "bad_record:"]
