def test_mirror(output_of):
    first, start, second, _ = output_of("mirror.py")
    assert first == "3 written, 0 unchanged, 0 removed"
    assert second == "1 written, 1 unchanged, 1 removed"
    assert start.startswith("Open file:") and start.endswith("/index.html")


def test_archive(output_of):
    assert [line[:3] for line in output_of("archive.py")] == ["200", "301", "200"]


def test_make_sitemap(output_of):
    assert output_of("make_sitemap.py") == [
        "2 URLs in sitemap.xml",
        "left out, noindex: 1",
        "left out, not_canonical: 1",
    ]


def test_spreadsheet(output_of, tmp_path):
    names = ["pages.csv", "words.csv", "pages.jsonl", "links.csv"]
    assert output_of("spreadsheet.py") == [f"{name}: 3 rows" for name in names]
    assert b",'=1+1," in (tmp_path / "pages.csv").read_bytes()


def test_rows(output_of, tmp_path):
    table = [line.split() for line in output_of("rows.py")]
    assert table == [["code", "price"], ["007", "3.5"], ["008", "4.0"], ["009", "12.0"]]
    assert (tmp_path / "prices.parquet").read_bytes().startswith(b"PAR1")
