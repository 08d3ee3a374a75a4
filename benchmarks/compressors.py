"""Ways to compress stored bodies: CPU time and size, on the pages of the docs load one by one."""

import sys
import time
import zlib
from functools import partial
from pathlib import Path

from isal import isal_zlib
from loads import DEBIAN_DOCS

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSORS = {
    "zlib, level 1": partial(zlib.compress, level=1),
    "zlib, level 6": partial(zlib.compress, level=6),
    "ISA-L, level 1": partial(isal_zlib.compress, level=1),
    "zstd, level 1": partial(zstd.compress, level=1),
    "zstd, level 3": partial(zstd.compress, level=3),
}

if __name__ == "__main__":
    bodies = [file.read_bytes() for site in DEBIAN_DOCS for file in Path(site).rglob("*.html")]
    total = sum(map(len, bodies))
    print(f"{len(bodies)} pages, {total / 1e6:.0f} MB\n")
    print("| Compressor | CPU ms for each MB | Size |\n|---|---|---|")
    for name, compress in COMPRESSORS.items():
        start = time.process_time()
        size = sum(len(compress(body)) for body in bodies)
        seconds = time.process_time() - start
        print(f"| {name} | {seconds * 1e9 / total:.1f} | {size / total:.1%} |")
