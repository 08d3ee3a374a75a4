"""The hyperlinks of Office files, most of which sharepoint-to-text leaves out. Runs in a worker.

The library has by now checked that the file is neither encrypted nor a ZIP bomb.
"""

import posixpath
import re
from collections.abc import Iterator
from io import BytesIO
from xml.etree.ElementTree import Element
from zipfile import ZipFile

import olefile
import xlrd
from defusedxml.ElementTree import fromstring

Found = Iterator[tuple[str, str]]

# A field code of Word, with its switches. With \l first, it points into the document itself.
WORD_FIELD = re.compile(
    r'HYPERLINK +(?:"([^"\n]*)"|\\l +"[^"\n]*")(?: +\\[a-z]\b(?: +"[^"\n]*")?)*'
)
_EXCEL_FORMULA = re.compile(r'HYPERLINK\( *"([^"]*)" *[,;)]')
# [MS-PPT] TargetAtom: a CString record (type 0x0FBA) of instance 1, then its length.
_PPT_TARGET = re.compile(rb"\x10\x00\xba\x0f(..)\0\0", re.DOTALL)
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"


def office_links(body: bytes, extension: str, text: str) -> Found:
    """Each link's href as written, and its text where the format keeps the two together."""
    match extension:
        case "doc":
            return _word_fields(text)
        case "rtf":
            return _word_fields(body.decode("latin-1").replace("\\\\", "\\"))
        case "xls":
            return _xls_links(body)
        case "ppt":
            return _ppt_links(body)
        case "docx" | "xlsx" | "pptx":
            return _ooxml_links(ZipFile(BytesIO(body)))
        case _:
            return _odf_links(ZipFile(BytesIO(body)))


def _word_fields(text: str) -> Found:
    return ((href, "") for href in WORD_FIELD.findall(text) if href)


def _xls_links(body: bytes) -> Found:
    with xlrd.open_workbook(file_contents=body, on_demand=True) as book:
        for sheet in book:
            for link in sheet.hyperlink_list:
                href = link.url_or_path
                if href:
                    href = href.decode("latin-1") if isinstance(href, bytes) else href
                    yield href + (f"#{link.textmark}" if link.textmark else ""), link.desc or ""


def _ppt_links(body: bytes) -> Found:
    with olefile.OleFileIO(BytesIO(body)) as ole:
        records = ole.openstream("PowerPoint Document").read()
    for found in _PPT_TARGET.finditer(records):
        href = records[found.end() : found.end() + int.from_bytes(found[1], "little")]
        # Other records share this header, so only what is plainly a web address counts.
        if href.startswith("http".encode("utf-16-le")):
            yield href.decode("utf-16-le", "replace"), ""


def _ooxml_links(archive: ZipFile) -> Found:
    names = set(archive.namelist())
    for name in archive.namelist():
        if not name.endswith(".xml"):
            continue
        folder, file = posixpath.split(name)
        relationships = f"{folder}/_rels/{file}.rels"
        hrefs = _hrefs_by_id(archive.read(relationships)) if relationships in names else {}
        part = archive.read(name)
        if hrefs or b"HYPERLINK" in part or b"instrText" in part:
            yield from _part_links(fromstring(part), hrefs)


def _hrefs_by_id(relationships: bytes) -> dict[str, str]:
    return {
        each.get("Id", ""): each.get("Target", "")
        for each in fromstring(relationships)
        if each.get("TargetMode") == "External" and each.get("Type", "").endswith("/hyperlink")
    }


def _part_links(root: Element, hrefs: dict[str, str]) -> Found:
    run_text = ""
    for element in root.iter():
        tag = _local(element.tag)
        if tag in ("hyperlink", "hlinkClick", "fldSimple"):
            values = {_local(name): value for name, value in element.items()}
            if href := hrefs.get(values.get("id", "")):
                fragment = values.get("anchor") or values.get("location")
                text = values.get("display") or _text_in(element, "t") or run_text
                yield href + (f"#{fragment}" if fragment else ""), text
            yield from _word_fields(values.get("instr", ""))
        elif tag == "p":  # Word splits a field code over any number of runs
            yield from _word_fields(_text_in(element, "instrText", "./*/"))
        elif tag == "f":
            yield from ((href, "") for href in _EXCEL_FORMULA.findall(element.text or ""))
        elif tag == "r":  # on a slide, a link is a property of the run that holds its text
            run_text = _text_in(element, "t", "./")
        elif tag == "t":
            run_text = ""


def _odf_links(archive: ZipFile) -> Found:
    for name in ("content.xml", "styles.xml"):  # headers and footers are in the second
        if name in archive.namelist():
            for element in fromstring(archive.read(name)).iterfind(".//{*}a"):
                # The package counts as a folder, so "../b.odt" is the file beside it.
                href = element.get(_XLINK_HREF, "").removeprefix("../")
                yield href, "".join(element.itertext())


def _text_in(element: Element, tag: str, path: str = ".//") -> str:
    return "".join(each.text or "" for each in element.iterfind(f"{path}{{*}}{tag}"))


def _local(name: str) -> str:
    return name.rpartition("}")[2]
