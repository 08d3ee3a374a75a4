def test_nightly_watch(output_of, tmp_path):
    printed = "\n".join([*output_of("nightly_watch.py"), ""])
    first, second = printed.split("Second night\n")
    assert first.count("new http") == 4
    reports = [line for line in second.splitlines() if not line.startswith(" ")]
    assert {line.rpartition("/")[2]: line.split()[0] for line in reports} == {
        "kettle": "modified",
        "toaster": "gone",
        "refund": "new",
    }
    assert "    -In stock\n    +Product recall: refunds\n    now mentions recall\n" in second
    assert not list(tmp_path.iterdir())


def test_news(output_of):
    assert output_of("news.py") == [f"new Story {n}" for n in (1, 2, 3)]
