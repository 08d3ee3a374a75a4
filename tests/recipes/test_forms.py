import subprocess
import sys
from pathlib import Path

RECIPES = Path(__file__).parents[2] / "docs" / "recipes"


def output_of(name, folder):
    command = [sys.executable, RECIPES / name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


def test_catalogue(tmp_path):
    *records, summary = output_of("catalogue.py", tmp_path)
    assert sorted(int(line.rpartition(" Hotel ")[2]) for line in records) == list(range(60))
    assert "60 results from 5 submissions, 60% of which" in summary


def test_login(tmp_path):
    assert output_of("login.py", tmp_path) == [
        "anonymous /=401",
        "basic /=200 /report=200",
        "bearer /=200 /report=200",
        "form /=200 /report=200",
    ]
