import random

import pytest

from spiderkit._dedupe import DuplicateIndex


def prose(seed, length):
    return " ".join(f"word{n}" for n in random.Random(seed).choices(range(5000), k=length))


def unspaced(seed, length, first):
    return "".join(chr(first + n) for n in random.Random(seed).choices(range(46), k=length))


def originals(*pages, near=True):
    index = DuplicateIndex(near)
    return [index.original_of(url, text, text.encode("utf-8", "replace")) for url, text in pages]


@pytest.mark.parametrize("near", [False, True])
def test_the_same_body_names_the_first_page_that_had_it(near):
    pages = ("a", "x"), ("b", "y"), ("c", "x"), ("d", "x"), ("e", ""), ("f", "")
    assert originals(*pages, near=near) == [None, None, "a", "a", None, None]


def test_a_small_change_is_a_duplicate_only_if_asked_for():
    text = prose(1, 400)
    pages = ("a", f"{text} Served at 10:15"), ("b", f"{text.upper()}\n\nServed at 10:16 \ud800")
    assert originals(*pages) == [None, "a"]
    assert originals(*pages, near=False) == [None, None]


@pytest.mark.parametrize("first", [0x4E00, 0x3041, 0x0E01], ids=["Han", "kana", "Thai"])
def test_scripts_without_spaces(first):
    text = unspaced(1, 600, first)
    pages = ("a", text), ("b", text[:300] + text[302:]), ("c", unspaced(2, 600, first))
    assert originals(*pages) == [None, "a", None]


@pytest.mark.parametrize("text", ["", "Loading...", "Please turn on JavaScript to see this page"])
def test_a_short_text_says_nothing_about_its_page(text):
    index = DuplicateIndex(True)
    assert index.original_of("a", text, b"<img src=a>") is None
    assert index.original_of("b", text, b"<img src=b>") is None


def test_a_huge_text_is_only_compared_exactly():
    text = prose(1, 1000) * 200
    assert originals(("a", text), ("b", text + " more"), ("c", text)) == [None, None, "a"]


def test_shared_menus_neither_make_duplicates_nor_hide_them():
    menus = prose("menus", 1000)
    pages = [(f"page{n}", f"{menus} {prose(n, 40)}") for n in range(100)]
    copies = [(f"copy of {url}", f"{text} Printed today") for url, text in pages]
    found = originals(*pages, *copies)
    assert found[:100] == [None] * 100
    assert found[100:] == [url for url, _ in pages]


@pytest.mark.parametrize("ending", ["", " again"])
def test_a_url_seen_again_replaces_its_record(ending):
    old, new = prose(1, 300), prose(2, 300)
    pages = ("a", old), ("a", old + ending), ("b", old), ("a", new), ("c", old), ("d", new + ending)
    assert originals(*pages) == [None, None, "a", None, None, "a"]
