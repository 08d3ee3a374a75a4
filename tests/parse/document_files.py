"""The smallest files that count as documents."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from pypdf import PdfWriter
from pypdf.annotations import Link as PdfLink
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from spiderkit import Link, Request, Response

URL = "http://example.test/d/file"
OOXML = "http://schemas.openxmlformats.org"
RELATIONSHIPS = f"{OOXML}/officeDocument/2006/relationships"


def arguments(body, **fields):
    """What a parser is called with."""
    return Response(request=Request(URL), status=200, body=body, **fields), Link(url=URL, depth=1)


def pdf(text="Green tea", *, links=(), metadata=None, password=None, pages=1, padding=b""):
    def names(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    font = names(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    stream = StreamObject()
    stream.set_data(padding + f"BT /F1 12 Tf 10 10 Td ({text}) Tj ET".encode())
    contents = writer._add_object(stream.flate_encode())
    for _ in range(pages):
        page = writer.add_blank_page(200, 200)
        page.update(names(Resources=names(Font=names(F1=font)), Contents=contents))
    for url in links:
        writer.add_annotation(0, PdfLink(rect=(0, 0, 9, 9), url=url))
    writer.add_metadata(metadata or {})
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file := BytesIO())
    return file.getvalue()


def slow_pdf():
    """Many minutes of work in little memory."""
    return pdf(pages=2000, padding=b"q Q " * 100_000)


def archive(files):
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return file.getvalue()


def docx(body, target="other.pdf"):
    return archive(
        {
            "word/document.xml": f"""<w:document xmlns:w="{OOXML}/wordprocessingml/2006/main"
                xmlns:r="{RELATIONSHIPS}"><w:body>{body}</w:body></w:document>""",
            "word/_rels/document.xml.rels": f"""
                <Relationships xmlns="{OOXML}/package/2006/relationships"><Relationship Id="r1"
                Type="{RELATIONSHIPS}/hyperlink" Target="{target}" TargetMode="External"/>
                </Relationships>""",
        }
    )


def xlsx():
    book = openpyxl.Workbook()
    book.properties.title = "Prices"
    book.active.append(["Green tea", None, '=HYPERLINK("http://b.test/formula", "more")', "cup"])
    book.active["A1"].hyperlink = "http://b.test/cell"
    book.save(file := BytesIO())
    return file.getvalue()


def opendocument(kind, body, manifest=""):
    prefixes = {name: name for name in ("office", "text", "table")} | {"draw": "drawing"}
    namespaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in prefixes.items()
    )
    return archive(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
            "content.xml": f"""<office:document-content {namespaces}
                xmlns:xlink="http://www.w3.org/1999/xlink"><office:body>
                <office:{kind}>{body}</office:{kind}></office:body></office:document-content>""",
        }
    )
