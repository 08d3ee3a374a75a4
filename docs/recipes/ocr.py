"""Read the text in a site's images with Tesseract (Debian: `apt install tesseract-ocr`).

Usage: python ocr.py [URL]. Without a URL it crawls a demo site, which needs Pillow.
"""

import asyncio
import io
import subprocess
import sys

import spiderkit
from spiderkit import Document, Failure, Link, Response
from spiderkit.testing import Reply, Site


class Ocr(spiderkit.Parser):
    def __init__(self, language: str = "eng") -> None:
        self._command = ["tesseract", "stdin", "stdout", "-l", language]
        self._slots = asyncio.Semaphore(2)

    async def parse(self, response: Response, link: Link, /) -> Document:
        # Tesseract takes input that is not an image for a list of files and URLs to open.
        if not response.body.startswith(
            (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
        ):
            return Document()
        async with self._slots:
            return await asyncio.to_thread(self._recognize, response.body)

    def _recognize(self, image: bytes) -> Document:
        try:
            run = subprocess.run(self._command, input=image, capture_output=True, timeout=60)
        except subprocess.TimeoutExpired:
            return Document(error=Failure(kind="too_slow", message="OCR took over a minute"))
        if run.returncode:
            return Document(error=Failure(kind="ocr", message=run.stderr.decode(errors="replace")))
        return Document(text=run.stdout.decode().strip())


def read_images(url: str, delay: float = 1.0) -> None:
    parser = spiderkit.MimeParser({"image/*": Ocr()})
    scope = spiderkit.Scope(assets=True)
    for page in spiderkit.crawl(url, parser=parser, scope=scope, delay=delay, max_pages=100):
        if page.mime.startswith("image/"):
            print(page.url, page.error or repr(page.text))


def demo_site() -> Site:
    from PIL import Image, ImageDraw

    image = Image.new("L", (640, 120), "white")
    ImageDraw.Draw(image).text((30, 30), "Closed on Mondays", fill="black", font_size=56)
    image.save(png := io.BytesIO(), "PNG")
    sign = Reply(png.getvalue(), content_type="image/png")
    return Site({"/": '<img src="/sign.png">', "/sign.png": sign})


if len(sys.argv) > 1:
    read_images(sys.argv[1])
else:
    site = demo_site()
    with site.serve():
        read_images(site.url("/"), delay=0)
