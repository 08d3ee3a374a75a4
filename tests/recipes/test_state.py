import runpy
import subprocess
import sys
from pathlib import Path

RECIPES = Path(__file__).parents[2] / "docs/recipes"

TestPlainFrontier = runpy.run_path(str(RECIPES / "own_frontier.py"))["TestPlainFrontier"]
TestRecentPages = runpy.run_path(str(RECIPES / "own_store.py"))["TestRecentPages"]


def run(name, folder):
    output = subprocess.check_output([sys.executable, RECIPES / name], cwd=folder, text=True)
    return output.splitlines()


def outcomes(lines):
    return [(line.split()[0], line.rpartition("/")[2]) for line in lines]


def test_own_frontier(tmp_path):
    states = outcomes(run("own_frontier.py", tmp_path))
    assert states == [("done", ""), ("done", "a"), ("done", "b"), ("waiting", "c")]


def test_own_store(tmp_path):
    assert outcomes(run("own_store.py", tmp_path)) == [("kept", "b"), ("kept", "c")]


def test_resumable(tmp_path):
    lines = run("resumable.py", tmp_path)
    assert lines.pop(3) == "max_pages: 3 stored, 4 pending"
    assert lines.pop() == "finished: 7 stored, 0 pending"
    assert outcomes(lines) == [("200", name) for name in ["", *"123456"]]
