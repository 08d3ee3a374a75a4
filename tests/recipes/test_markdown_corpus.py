import re
import runpy
from pathlib import Path

import pytest
import yaml

import spiderkit
from spiderkit.testing import Reply, Site, VirtualClock
from tests.recipes.running import RECIPES

recipe = runpy.run_path(str(RECIPES / "markdown_corpus.py"))


class Corpus:
    def __init__(self, folder, pages):
        self.menu = "<nav>" + "".join(f'<a href="{path}">Menu</a>' for path in pages) + "</nav>"
        self.site = Site({"/": f"{self.menu}<p>Home", **pages})
        self.folder, self.state = folder / "corpus", folder / "corpus.db"
        self.options = {"fetcher": self.site, "delay": 0, "clock": VirtualClock(1e9)}

    def update(self):
        return recipe["update"](self.site.url("/"), self.folder, self.state, **self.options)

    def file(self, path):
        return self.folder / recipe["file_name"](self.site.url(path))

    def read(self):
        """The front matter and Markdown of each file, by its page's path."""
        pages = {}
        for file in self.folder.glob("*.md"):
            _, front, markdown = file.read_bytes().decode().split("---\n", 2)
            fields = yaml.safe_load(front)
            pages[fields.pop("url").removeprefix(self.site.url(""))] = (fields, markdown.strip())
        return pages


def test_demo(output_of):
    lines = output_of("markdown_corpus.py")
    url = yaml.safe_load(lines[3])["url"]
    assert lines == [
        *("3 written", "1 removed, 1 unchanged, 1 written"),
        *("---", f'url: "{url}"', 'title: "Tea"', "---", ""),
        *("# Thé", "", f"How to [brew]({url}brew) it."),
    ]


def test_the_next_night_writes_what_changed_and_removes_what_has_gone(tmp_path):
    names = ["menu", "text", "title", "link", "gone", "moved", "noindex", "refused", "failing"]
    pages = {f"/{name}": f"<title>T</title><p><a href=/>{name}</a> page" for name in names}
    corpus = Corpus(tmp_path, pages)
    assert corpus.update()
    (corpus.folder / "notes.txt").write_text("mine")
    before = {path: corpus.file(path).stat().st_ino for path in corpus.read()}

    corpus.site["/menu"] = pages["/menu"] + "<nav>Another menu</nav>"
    corpus.site["/text"] = pages["/text"] + " and more"
    corpus.site["/title"] = pages["/title"].replace(">T<", ">U<")
    corpus.site["/link"] = pages["/link"].replace("href=/", "href=/text")
    corpus.site["/gone"] = None
    corpus.site["/moved"] = Reply(status=301, headers={"Location": "/new"})
    corpus.site["/new"] = pages["/moved"]
    corpus.site["/noindex"] = Reply(pages["/noindex"], headers={"X-Robots-Tag": "noindex"})
    corpus.site["/robots.txt"] = "User-agent: *\nDisallow: /refused"
    corpus.site["/failing"] = Reply(status=503)
    assert not corpus.update()

    kept = {path: corpus.file(path).stat().st_ino == before.get(path) for path in corpus.read()}
    assert kept == {
        **dict.fromkeys(["/", "/menu", "/failing"], True),
        **dict.fromkeys(["/text", "/title", "/link", "/new"], False),
    }
    assert (corpus.folder / "notes.txt").read_text() == "mine"


def test_a_night_when_the_site_is_down_removes_nothing(tmp_path):
    corpus = Corpus(tmp_path, {"/a": "<p>A"})
    corpus.update()
    before = corpus.read()
    for path in ("/robots.txt", "/", "/a"):
        corpus.site[path] = Reply(status=503)
    assert not corpus.update()
    assert corpus.read() == before and len(before) == 2


def test_a_change_outlives_a_run_that_dies_while_writing_it(tmp_path, monkeypatch):
    corpus = Corpus(tmp_path, {"/a": "<p>Old", "/b": "<p>Going"})
    corpus.update()
    corpus.site["/a"], corpus.site["/b"] = "<p>New", None

    def write_half(file, content):
        with file.open("wb") as stream:
            stream.write(content[:10])
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "write_bytes", write_half)
        corpus.update()
    assert corpus.read()["/a"][1] == "Old"
    corpus.site["/a"] = Reply(status=304)
    corpus.update()
    assert corpus.read()["/a"][1] == "New"
    assert set(corpus.folder.iterdir()) == {corpus.file("/"), corpus.file("/a")}


def test_a_copy_is_written_only_once_its_original_has_gone(tmp_path):
    corpus = Corpus(tmp_path, {"/a": "<p>Tea", "/b": "<p>Tea"})
    corpus.update()
    (original,) = set(corpus.read()) - {"/"}
    corpus.update()
    assert set(corpus.read()) == {"/", original}
    corpus.site[original] = None
    corpus.update()
    assert set(corpus.read()) == {"/", "/a", "/b"} - {original}


def test_text_from_the_web_stays_text(tmp_path):
    titles = [
        "no",
        "1e3",
        'a": [b',
        "--- x: y",
        "!!python/none",
        "\\n",
        "🍵 茶\x7f\ufffe",
        "x " * 99 + "x",
    ]
    paths = ["/..%2F..%2Fx", "/CON", "/con", "/a%5Cb:c", "/%00", "/?-rf", "/茶", "/" + "x" * 900]
    urls = [spiderkit.normalize_url(f"http://example.test{path}") for path in paths]
    pages = {
        url.removeprefix("http://example.test"): f"<meta charset=utf-8><title>{title}</title>Text"
        for url, title in zip(urls, titles, strict=True)
    }
    corpus = Corpus(tmp_path, pages)
    corpus.update()
    written = corpus.read()
    assert [written[path][0]["title"] for path in pages] == titles
    for file in corpus.folder.iterdir():
        assert re.fullmatch(r"[a-z0-9][a-z0-9-]{17,97}\.md", file.name)
