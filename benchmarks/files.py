"""Peak memory and time for one large download from nginx on loopback, beside curl.

    python benchmarks/files.py [MiB]

Each crawl runs in its own process. The last is killed halfway and run again. Needs Linux.
"""

import hashlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CONFIG = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    log_format sent '$status $body_bytes_sent'; access_log access.log sent;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
    uwsgi_temp_path t; scgi_temp_path t;
    default_type application/octet-stream; sendfile on;
    server {{ listen 127.0.0.1:{port}; root site; location = /robots.txt {{ return 404; }} }}
}}"""
CRAWL = """import sys, spiderkit
url, folder, state, sha256 = sys.argv[1:]
files = spiderkit.fetchers.Files(folder)
(page,) = spiderkit.crawl(url, fetcher=files, delay=0, state=state or None)
assert page.file.sha256 == sha256, page.error
"""


def measure(label, command, root):
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    assert status == 0, label
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    answer = (root / "access.log").read_text().splitlines()[-1]
    print(f"{label:14} {usage.ru_maxrss / 1000:4.0f} MB {seconds:5.1f} s {cpu:5.1f} CPU s", answer)


def compare(root, url, sha256, size):
    def crawl(state=""):
        return [sys.executable, "-c", CRAWL, url, str(root / "out"), str(state), sha256]

    saved = root / "out/large.bin"
    curl = ["curl", "-s", "--retry-connrefused", "--retry", "5", "--noproxy", "*", "--create-dirs"]
    measure("curl", [*curl, "-o", str(saved), url], root)
    saved.unlink()
    measure("Files", crawl(), root)
    saved.unlink()
    measure("with state", crawl(root / "1.db"), root)
    measure("unchanged", crawl(), root)
    saved.unlink()
    with subprocess.Popen(crawl(root / "2.db")) as child:
        while sum(each.stat().st_size for each in root.rglob("*.part")) < size / 2:
            assert child.poll() is None
            time.sleep(0.01)
        child.kill()
    measure("after a kill", crawl(root / "2.db"), root)


def main(mebibytes=1024):
    with TemporaryDirectory() as folder:
        root, digest = Path(folder), hashlib.sha256()
        (root / "site").mkdir()
        with (root / "site/large.bin").open("wb") as file:
            for _ in range(mebibytes):
                file.write(block := os.urandom(1024) * 1024)
                digest.update(block)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (root / "nginx.conf").write_text(CONFIG.format(port=port))
        with subprocess.Popen(["nginx", "-e", "stderr", "-p", root, "-c", "nginx.conf"]) as nginx:
            try:
                url = f"http://127.0.0.1:{port}/large.bin"
                compare(root, url, digest.hexdigest(), mebibytes * 2**20)
            finally:
                nginx.terminate()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
