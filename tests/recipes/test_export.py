import subprocess
import sys
from pathlib import Path

RECIPES = Path(__file__).parents[2] / "docs/recipes"


def printed(recipe, folder):
    command = [sys.executable, RECIPES / recipe]
    return subprocess.check_output(command, cwd=folder, text=True).splitlines()


def test_mirror(tmp_path):
    first, start, second, _ = printed("mirror.py", tmp_path)
    assert first == "3 written, 0 unchanged, 0 removed"
    assert second == "1 written, 1 unchanged, 1 removed"
    assert start.startswith("Open file:") and start.endswith("/index.html")


def test_archive(tmp_path):
    assert [line[:3] for line in printed("archive.py", tmp_path)] == ["200", "301", "200"]


def test_make_sitemap(tmp_path):
    assert printed("make_sitemap.py", tmp_path) == [
        "2 URLs in sitemap.xml",
        "left out, noindex: 1",
        "left out, not_canonical: 1",
    ]


def test_spreadsheet(tmp_path):
    names = ["pages.csv", "words.csv", "pages.jsonl", "links.csv"]
    assert printed("spreadsheet.py", tmp_path) == [f"{name}: 3 rows" for name in names]
    assert b",'=1+1," in (tmp_path / "pages.csv").read_bytes()


def test_markdown_corpus(tmp_path):
    (home, url), (brew, _) = map(str.split, printed("markdown_corpus.py", tmp_path))
    assert (tmp_path / "corpus" / home).read_text(encoding="utf-8") == (
        f'---\nurl: "{url}"\ntitle: "Tea"\n---\n\n# Thé\n\nHow to [brew]({url}brew) it.\n'
    )
    assert (tmp_path / "corpus" / brew).read_text().endswith("---\n\n1. Boil\n2. Steep\n")
