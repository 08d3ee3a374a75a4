"""Build the manual in strict mode, and crawl it for broken links."""

import subprocess
import sys
import tempfile
from pathlib import Path

import spiderkit
from spiderkit import audit
from spiderkit.testing import Site

with tempfile.TemporaryDirectory() as folder:
    build = [sys.executable, "-m", "mkdocs", "build", "--strict"]
    subprocess.run([*build, "-d", folder], cwd=Path(__file__).parents[1], check=True)
    with Site.from_folder(folder).serve() as site:
        crawl = spiderkit.crawl(site.url(), delay=0, scope=spiderkit.Scope(assets=True))
        links = audit.links(crawl)

broken = {**links.broken, **links.broken_anchors}
print(f"The manual: {crawl.stats.pages} URLs, {len(broken)} broken links", *broken, sep="\n")
sys.exit(bool(broken))
