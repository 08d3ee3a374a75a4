import subprocess
import sys
from pathlib import Path

RECIPES = Path(__file__).parents[2] / "docs/recipes"


def run(name, folder):
    command = [sys.executable, RECIPES / name]
    return subprocess.check_output(command, cwd=folder, text=True, timeout=60)


def test_nightly_watch(tmp_path):
    first, second = run("nightly_watch.py", tmp_path).split("Second night\n")
    assert first.count("new http") == 4
    reports = [line for line in second.splitlines() if not line.startswith(" ")]
    assert {line.rpartition("/")[2]: line.split()[0] for line in reports} == {
        "kettle": "modified",
        "toaster": "gone",
        "refund": "new",
    }
    assert "    -In stock\n    +Product recall: refunds\n    now mentions recall\n" in second
    assert not list(tmp_path.iterdir())


def test_news(tmp_path):
    assert run("news.py", tmp_path).splitlines() == [f"new Story {n}" for n in (1, 2, 3)]
