import runpy

from tests.recipes.running import RECIPES

TestPlainFrontier = runpy.run_path(str(RECIPES / "own_frontier.py"))["TestPlainFrontier"]
TestRecentPages = runpy.run_path(str(RECIPES / "own_store.py"))["TestRecentPages"]


def outcomes(lines):
    return [(line.split()[0], line.rpartition("/")[2]) for line in lines]


def test_own_frontier(output_of):
    states = outcomes(output_of("own_frontier.py"))
    assert states == [("done", ""), ("done", "a"), ("done", "b"), ("waiting", "c")]


def test_own_store(output_of):
    assert outcomes(output_of("own_store.py")) == [("kept", "b"), ("kept", "c")]


def test_resumable(output_of):
    lines = output_of("resumable.py")
    assert lines.pop(3) == "max_pages: 3 stored, 4 pending"
    assert lines.pop() == "finished: 7 stored, 0 pending"
    assert outcomes(lines) == [("200", name) for name in ["", *"123456"]]
