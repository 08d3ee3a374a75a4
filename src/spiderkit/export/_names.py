"""The names of a mirror's files: close to their URLs, and valid on Linux, macOS and Windows.

Names are relative, with `/` between their parts. No two differ only in case or Unicode form, and
none is both a file and a folder. Those that are chosen together do not depend on their order.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from itertools import count
from urllib.parse import unquote

from spiderkit.export._folder import Folder

# In bytes. They leave room for the mirror's own folder within the 260 characters of Windows.
MAX_HOST = 64
MAX_PART = 100
MAX_PATH = 185

# From disk a browser goes by the extension, so these types need one of theirs.
_EXTENSIONS = {
    "text/html": (".html", ".htm"),
    "application/xhtml+xml": (".xhtml",),
    "text/css": (".css",),
    "text/javascript": (".js", ".mjs"),
    "application/javascript": (".js", ".mjs"),
    "application/x-javascript": (".js", ".mjs"),
    "application/json": (".json", ".map", ".webmanifest"),
    "application/pdf": (".pdf",),
    "image/avif": (".avif",),
    "image/gif": (".gif",),
    "image/jpeg": (".jpg", ".jpeg"),
    "image/png": (".png",),
    "image/svg+xml": (".svg",),
    "image/webp": (".webp",),
    "audio/mpeg": (".mp3",),
    "video/mp4": (".mp4", ".m4v"),
    "video/webm": (".webm",),
}
_RUN_AS_MARKUP = (".html", ".htm", ".shtml", ".xhtml", ".xht", ".svg", ".mht", ".mhtml")
_EXTENSION = re.compile(r"(?<=.)\.[A-Za-z0-9]{1,11}\Z")
# A leading dot would let a site plant .git or .htaccess; "~1" can be another file's short name.
_UNSAFE = re.compile(r'[<>:"/\\|?*]|^[. ]|[. ]\Z|~(?=\d)')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|\Z)", re.I)


def choose_names(
    types: Mapping[str, str], in_use: Iterable[str], folder: Folder
) -> Iterator[tuple[str, str]]:
    """A name for each URL key in `types`, clear of those in use and of all that is on disk."""
    names = _Names(in_use, folder)
    wanted = {key: _natural_name(key, mime) for key, mime in types.items()}
    # Where two want one name, it goes to the URL that spells it: /index.html before /.
    order = sorted(wanted, key=lambda key: (not unquote(key).endswith("/" + wanted[key][-1]), key))
    parents = [names.claim_folders(wanted[key][:-1]) for key in order]
    for key, parent in zip(order, parents, strict=True):
        yield key, names.claim_file(parent, wanted[key][-1], key)


class _Names:
    """Owns the names of files and folders that are taken, and gives out free ones."""

    def __init__(self, in_use: Iterable[str], folder: Folder) -> None:
        self._folder = folder
        self._files: set[str] = set()
        self._folders: dict[str, str] = {}  # the one spelling of each
        for name in in_use:
            self._files.add(_folded(name))
            while name := name.rpartition("/")[0]:
                self._folders[_folded(name)] = name

    def claim_folders(self, parts: list[str]) -> str:
        parent = ""
        for part in parts:
            for variant in _variants(part, "", _folded(part)):
                folded = _folded(parent + variant)
                name = self._folders.get(folded, parent + variant)
                if folded not in self._files and self._folder.fits_folder(name):
                    self._folders[folded], parent = name, name + "/"
                    break
        return parent

    def claim_file(self, parent: str, part: str, key: str) -> str:
        names = (parent + variant for variant in _variants(*_split(part), key))
        name = next(filter(self._is_free, names))
        self._files.add(_folded(name))
        return name

    def _is_free(self, name: str) -> bool:
        folded = _folded(name)
        return not (folded in self._files or folded in self._folders or self._folder.has(name))


def _natural_name(key: str, mime: str) -> list[str]:
    address, _, query = key.partition("://")[2].partition("?")
    host, *folders, last = address.split("/")
    stem, extension = _split(unquote(last) or "index")
    if needed := _missing_extension(extension.lower(), mime):
        stem, extension = stem + extension, needed
    if query:
        stem += "@" + unquote(query)
    host, file = _safe(host, "", MAX_HOST), _safe(stem, extension, MAX_PART)
    parts = [host, *(_safe(unquote(name), "", MAX_PART) for name in folders), file]
    if len("/".join(parts).encode()) > MAX_PATH:
        return [host, _digest("/".join(folders)), file]
    return parts


def _missing_extension(extension: str, mime: str) -> str | None:
    if mime in _EXTENSIONS:
        return None if extension in _EXTENSIONS[mime] else _EXTENSIONS[mime][0]
    is_xml = mime.endswith(("/xml", "+xml"))
    if extension in _RUN_AS_MARKUP or (not extension and (is_xml or mime == "text/plain")):
        return ".xml" if is_xml else ".txt"
    return None


def _split(name: str) -> tuple[str, str]:
    match = _EXTENSION.search(name)
    return (name[: match.start()], match[0]) if match else (name, "")


def _safe(stem: str, extension: str, limit: int) -> str:
    name = unicodedata.normalize("NFC", stem + extension) or "_"
    name = "".join(char if char.isprintable() else "_" for char in _UNSAFE.sub("_", name))
    if _DEVICE.match(name):
        name = "_" + name
    if len(name.encode()) > limit:
        ending = f"-{_digest(stem)}{extension}"
        name = name.encode()[: limit - len(ending)].decode(errors="ignore") + ending
    return name


def _variants(stem: str, extension: str, identity: str) -> Iterator[str]:
    yield stem + extension
    for attempt in count():
        yield f"{stem}-{_digest(f'{attempt} {identity}')}{extension}"


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=4).hexdigest()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).upper().casefold()
