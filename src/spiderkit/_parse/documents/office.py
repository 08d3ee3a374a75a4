"""Word, Excel, PowerPoint, OpenDocument and RTF, through sharepoint-to-text. Runs in a worker."""

import re
from io import BytesIO
from zipfile import ZipFile

import olefile
import sharepoint2text
from sharepoint2text.parsing import exceptions

from spiderkit._parse.documents.content import Content, Unreadable, collecting_errors
from spiderkit._parse.documents.office_links import WORD_FIELD, office_links

_OLE_STREAMS = {
    "WordDocument": "doc",
    "Workbook": "xls",
    "Book": "xls",
    "PowerPoint Document": "ppt",
}
_OOXML_FOLDERS = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_ODF_TYPES = {"text": "odt", "spreadsheet": "ods", "presentation": "odp", "graphics": "odg"}
_NOTES = {"header", "footer", "header_footer", "footnote", "endnote"}
_EMPTY_HEADER_CELL = re.compile(r"\bUnnamed: \d+")  # the library's own placeholder
_ENCRYPTED = ("encrypted", "the document needs a password")


def read_office(body: bytes) -> Content | None:
    """None if the file has the signature of none of these formats."""
    extension = _extension(body)
    if extension is None:
        return None
    document = _extract(body, extension)
    text = document.full_text
    links: list[tuple[str, str]] = []
    errors: list[Exception] = []
    with collecting_errors(errors):
        links.extend(office_links(body, extension, text))
    if extension == "doc":
        text = WORD_FIELD.sub("", text)
    elif extension == "xlsx":
        text = _EMPTY_HEADER_CELL.sub("", text)
    notes = [note.text for note in document.iter_annotations() if note.kind in _NOTES]
    about = document.metadata
    return Content(
        text="\n".join([text, *dict.fromkeys(notes)]),
        title=about.title,
        meta={
            "author": about.author or "",
            "description": about.subject or "",
            "keywords": ", ".join(about.keywords),
            "created": about.created or "",
            "modified": about.modified or "",
        },
        links=links,
        warnings=[f"some links cannot be read: {error!r:.200}" for error in errors],
    )


def _extension(body: bytes) -> str | None:
    if body.startswith(b"{\\rtf"):
        return "rtf"
    if body.startswith(olefile.MAGIC):
        with olefile.OleFileIO(BytesIO(body)) as ole:
            if ole.exists("EncryptedPackage"):  # how the XML-based formats are encrypted
                raise Unreadable(*_ENCRYPTED)
            return next((ext for name, ext in _OLE_STREAMS.items() if ole.exists(name)), None)
    if body.startswith(b"PK\3\4"):
        with ZipFile(BytesIO(body)) as archive:
            names = archive.namelist()
            if "mimetype" in names:
                with archive.open("mimetype") as file:
                    kind = file.read(100).decode("latin-1").strip().rpartition(".")[2]
                return _ODF_TYPES.get(kind.removesuffix("-template"))
        folders = {name.partition("/")[0] for name in names}
        return next((ext for folder, ext in _OOXML_FOLDERS.items() if folder in folders), None)
    return None


def _extract(body: bytes, extension: str) -> sharepoint2text.ExtractedDocument:
    try:
        (document,) = sharepoint2text.read_bytes(
            body, extension=extension, max_file_size=0, ignore_images=True
        )
    except exceptions.ExtractionFileEncryptedError as error:
        raise Unreadable(*_ENCRYPTED) from error
    except exceptions.ExtractionZipBombError as error:
        raise Unreadable("too_large", "the document inflates to far more than its size") from error
    return document
