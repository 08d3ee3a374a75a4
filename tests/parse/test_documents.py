import json
from io import BytesIO
from urllib.parse import urljoin
from zipfile import ZipFile

import pytest

import spiderkit
from spiderkit import DocumentParser, Failure, Link
from spiderkit.testing import Reply, Site
from tests.parse.document_files import URL, archive, arguments, docx, opendocument, pdf, xlsx

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
async def read():
    async with DocumentParser(workers=1) as parser:
        yield lambda body, **fields: parser.parse(*arguments(body, **fields))


def links(document):
    return [(link.url, link.fragment, link.text) for link in document.links]


async def test_public_samples(read, public_data):
    folder = public_data / "documents"
    missed = {}
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        document = await read((folder / name).read_bytes())
        wanted = {urljoin(URL, url) for url in case["links"] if not url.startswith("mailto:")}
        found = {link.url for link in document.links}
        assert case["phrase"] in document.text, name
        assert document.modified is not None, name
        assert "HYPERLINK" not in document.text, name
        assert found <= wanted, name
        missed |= dict.fromkeys(wanted - found, name)
    # That one is on a text box, which xlrd does not read.
    assert list(missed.values()) == ["testEXCEL_hyperlinks.xls"]


async def test_pdf(read):
    targets = ["next.pdf#page=2", "www.b.test", "mailto:a@b.test", r"\\share\a", "http://[host]/"]
    metadata = {"/Title": " Tea\n list", "/Author": "Shop", "/ModDate": "D:20240305010000+01'00'"}
    document = await read(pdf(links=targets, metadata=metadata | {"/CreationDate": "never"}))
    assert (document.text, document.title, document.modified) == (
        "Green tea",
        "Tea list",
        1709596800,
    )
    assert document.meta == {
        "author": "Shop",
        "modified": "2024-03-05T01:00:00+01:00",
        "pages": "1",
    }
    origin = {"kind": "document", "source": URL, "depth": 2}
    assert document.links == [
        Link(url="http://example.test/d/next.pdf", fragment="page=2", **origin),
        Link(url="http://www.b.test/", **origin),
    ]
    assert document.links.invalid == ["http://[host]/"]


async def test_a_pdf_that_only_forbids_editing_is_read(read):
    assert (await read(pdf(password=""))).text == "Green tea"


async def test_word(read):
    document = await read(
        docx(
            """<w:p><w:hyperlink r:id="r1" w:anchor="top"><w:r><w:t>Green </w:t></w:r>
                    <w:r><w:t>tea</w:t></w:r></w:hyperlink></w:p>
               <w:p><w:r><w:instrText> HYPER</w:instrText></w:r>
                    <w:r><w:instrText>LINK "http://b.test/field" \\h</w:instrText></w:r></w:p>
               <w:p><w:fldSimple w:instr='HYPERLINK \\l "bookmark"'/></w:p>"""
        )
    )
    assert document.text == "Green tea"
    assert links(document) == [
        ("http://example.test/d/other.pdf", "top", "Green tea"),
        ("http://b.test/field", "", ""),
    ]


async def test_a_damaged_part_costs_only_its_links(read):
    with ZipFile(file := BytesIO(xlsx()), "a") as zipped:
        zipped.writestr("xl/damaged.xml", "<f>HYPERLINK")
    document = await read(file.getvalue())
    assert ("Green tea" in document.text, len(document.links)) == (True, 2)
    assert "links cannot be read" in document.warnings[0]


async def test_excel(read):
    document = await read(xlsx())
    assert (document.title, document.text) == ("Prices", "Sheet\nGreen tea cup")
    assert set(document.links.targets()) == {"http://b.test/formula", "http://b.test/cell"}


@pytest.mark.parametrize(
    ("kind", "wrapper"),
    [
        ("text", "{}"),
        (
            "spreadsheet",
            """<table:table><table:table-row><table:table-cell>{}
               </table:table-cell></table:table-row></table:table>""",
        ),
        (
            "presentation",
            "<draw:page><draw:frame><draw:text-box>{}</draw:text-box></draw:frame></draw:page>",
        ),
    ],
    ids=["odt", "ods", "odp"],
)
async def test_opendocument(read, kind, wrapper):
    paragraph = '<text:p>Green <text:a xlink:href="../beside.odt">tea</text:a></text:p>'
    document = await read(opendocument(kind, wrapper.format(paragraph)))
    assert "Green tea" in document.text
    assert links(document) == [("http://example.test/d/beside.odt", "", "tea")]


async def test_rtf_served_as_word(read):
    body = rb'{\rtf1\ansi Green {\field{\*\fldinst HYPERLINK "http://b.test/"}{\fldrslt tea}}\par}'
    document = await read(body, headers={"Content-Type": "application/msword"})
    assert "Green" in document.text
    assert links(document) == [("http://b.test/", "", "")]


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: b"", "corrupt"),
        (lambda: b"<!doctype html><p>Please log in", "corrupt"),
        (lambda: pdf()[:200], "corrupt"),
        (lambda: xlsx()[:-100], "corrupt"),
        (lambda: docx("<w:p>"), "corrupt"),
        (lambda: archive({"notes.txt": "tea"}), "corrupt"),
        (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(2000), "corrupt"),
        (lambda: pdf(password="secret"), "encrypted"),
        (lambda: opendocument("text", "", manifest="<encryption-data/>"), "encrypted"),
        (lambda: docx(" " * 10**7), "too_large"),
    ],
)
async def test_a_file_that_cannot_be_read_says_why(read, make, kind, capfd):
    assert (await read(make())).error.kind == kind
    assert capfd.readouterr() == ("", "")


async def test_a_download_cut_short_keeps_its_reason(read):
    error = Failure(kind="incomplete", message="cut short")
    assert (await read(pdf()[:200], error=error)).error == error


def test_parse_reads_documents():
    document = spiderkit.parse(pdf(), url=URL, content_type="application/pdf")
    assert document.text == "Green tea"


def test_a_crawl_follows_their_links():
    site = Site(
        {
            "/": '<a href="/d/a.pdf">a</a> <a href="/bad.pdf">bad</a>',
            "/d/a.pdf": Reply(pdf(links=["b.docx"]), content_type="application/pdf"),
            "/d/b.docx": Reply(
                docx('<w:p><w:hyperlink r:id="r1"/></w:p>', "../end"),
                content_type="application/msword",
            ),
            "/bad.pdf": Reply(b"%PDF-1.7", content_type="application/pdf"),
            "/end": "<p>The end",
        }
    )
    with site.serve():
        pages = {
            page.url.rpartition("/")[2]: page for page in spiderkit.crawl(site.url("/"), delay=0)
        }
    assert pages["a.pdf"].text == "Green tea"
    assert pages["bad.pdf"].error.kind == "corrupt"
    assert (pages["end"].text, pages["end"].depth) == ("The end", 3)
