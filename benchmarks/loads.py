"""The sites that the whole-crawl benchmarks fetch, served by nginx on loopback addresses."""

import random
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

DEBIAN_DOCS = {
    "/usr/share/doc/python3.11/html": "index.html",
    "/usr/share/doc/postgresql-doc-15/html": "index.html",
    "/usr/share/doc/sqlite3": "index.html",
    "/usr/share/doc/git-doc": "git.html",
}
ECHO_MODULE = "/usr/lib/nginx/modules/ngx_http_echo_module.so"
PAGE_BYTES = 18_000
LINKS, LINKS_TO_OTHER_HOSTS = 40, 5

NGINX_CONF = """
{modules}
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{ worker_connections 4096; }}
http {{
    default_type text/html;
    log_format pages '$status $server_addr$request_uri';
    access_log access.log pages;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    keepalive_requests 100000;
    server {{
        {listen}
        root www/$server_addr;
        location = /robots.txt {{
            default_type text/plain;
            return 200 "User-agent: *\\nDisallow: /private/\\n";
        }}
        {extra}
    }}
}}
"""
SLOW_TLS = """
        ssl_certificate server.pem; ssl_certificate_key server.pem;
        gzip on;
        location / { echo_sleep 0.05; echo_exec @file; }
        location @file { }
"""


@dataclass
class Load:
    folder: Path
    seeds: list[str]

    @property
    def authority(self) -> Path:
        """The certificate to trust, if the load uses TLS."""
        return self.folder / "authority.pem"

    def take_pages(self) -> set[str]:
        """The pages that were served since the last call."""
        log = self.folder / "access.log"
        lines = log.read_text().splitlines()
        log.write_text("")
        served = {line.removeprefix("200 ") for line in lines if line.startswith("200 ")}
        # wget2 takes a folder and its index.html for one page.
        pages = {page + "index.html" * page.endswith("/") for page in served}
        return {page for page in pages if not page.endswith("/robots.txt")}


@contextmanager
def serve(name: str, *, hosts: int = 200, pages: int = 50, links: int = LINKS) -> Iterator[Load]:
    """Serve `"docs"`, `"wide"`, or `"tls"`: the wide load with TLS, gzip and 50 ms of latency."""
    count = len(DEBIAN_DOCS) if name == "docs" else hosts
    addresses = [f"127.0.{1 + n // 250}.{1 + n % 250}" for n in range(count)]
    with socket.create_server((addresses[0], 0)) as probe:
        port = probe.getsockname()[1]
    tls = name == "tls"
    origins = [f"{'https' if tls else 'http'}://{address}:{port}" for address in addresses]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        roots = [folder / "www" / address for address in addresses]
        starts = _copy_docs(roots) if name == "docs" else _generate(roots, origins, pages, links)
        load = Load(folder, [f"{o}/{start}" for o, start in zip(origins, starts, strict=True)])
        if tls:
            _issue_certificate(load, addresses)
        configuration = NGINX_CONF.format(
            modules=f"load_module {ECHO_MODULE};" * tls,
            listen="\n".join(f"listen {address}:{port}{' ssl' * tls};" for address in addresses),
            extra=SLOW_TLS * tls,
        )
        (folder / "nginx.conf").write_text(configuration)
        nginx = shutil.which("nginx") or "/usr/sbin/nginx"
        with subprocess.Popen([nginx, "-p", temporary, "-c", "nginx.conf"]) as server:
            try:
                while not (folder / "nginx.pid").exists():
                    if server.poll() is not None:
                        raise SystemExit("nginx did not start")
                    time.sleep(0.05)
                yield load
            finally:
                server.terminate()


def _copy_docs(roots: list[Path]) -> list[str]:
    for root, source in zip(roots, map(Path, DEBIAN_DOCS), strict=True):
        if not (source / DEBIAN_DOCS[str(source)]).exists():
            raise SystemExit(f"{source} is missing: install Debian's documentation packages")
        for file in source.rglob("*.html"):
            copy = root / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    return list(DEBIAN_DOCS.values())


def _generate(roots: list[Path], origins: list[str], pages: int, links: int) -> list[str]:
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(5_000)]
    for root in roots:
        (root / "p").mkdir(parents=True)
        for number in range(pages):
            near = [rng.randrange(pages) for _ in range(links - LINKS_TO_OTHER_HOSTS - 1)]
            hrefs = [f"/p/{n}.html" for n in [(number + 1) % pages, *near]]
            for origin in rng.choices(origins, k=LINKS_TO_OTHER_HOSTS):
                hrefs.append(f"{origin}/p/{rng.randrange(pages)}.html")
            (root / "p" / f"{number}.html").write_text(_page(rng, words, hrefs))
    return ["p/0.html"] * len(roots)


def _page(rng: random.Random, words: list[str], hrefs: list[str]) -> str:
    def text(count: int) -> str:
        return " ".join(rng.choices(words, k=count))

    parts = [f'<!doctype html><html><head><meta charset="utf-8"><title>{text(5)}</title></head>']
    parts.append("<body>")  # without it, Crawl4AI takes the page for a refusal
    for href in hrefs:
        link = f'<a href="{href}">{text(3)}</a></p></div>\n'
        filler = text(80)[: PAGE_BYTES // LINKS - len(link) - 23]
        parts.append(f'<div class="item"><p>{filler} {link}')
    return "".join(parts) + "</html>"


def _issue_certificate(load: Load, addresses: list[str]) -> None:
    import trustme

    authority = trustme.CA()
    authority.cert_pem.write_to_path(load.authority)
    issued = authority.issue_cert(*addresses)
    issued.private_key_and_cert_chain_pem.write_to_path(load.folder / "server.pem")
