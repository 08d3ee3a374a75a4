"""Which hosts a running crawl may visit, and which may get credentials or be private.

What has to outlast the run is kept in the frontier's notes:

    scope            the Scope's options, as JSON
    seed <origin>    a seed had this origin; "added" if no run was started with it
    site <host>      a seed redirected to this host
    visits <host>    how many of its URLs were visited, if there is a limit
"""

from collections import Counter
from collections.abc import Mapping

from spiderkit._crawler.batch import FrontierBatch
from spiderkit._crawler.options import Parts, RunOptions
from spiderkit._crawler.scope import Scope, scope_from_json, scope_to_json
from spiderkit._crawler.visit.credentials import may_receive
from spiderkit._records import Entry, Link
from spiderkit._records.links import is_seed, is_sitemap_file
from spiderkit._urls import host_of, hostname_of, origin_of

# What a page needs is fetched even at max_depth: a style sheet, its import, and that one's font.
_ASSET_DEPTH = 3
_ADDED = "added"


def _port_of(url: str) -> str:
    """As in `":443"`, even if it is the scheme's default."""
    written = host_of(url).removeprefix(hostname_of(url))
    return written or (":443" if url.startswith("https:") else ":80")


class ScopeState:
    """Owns the `Scope` in force, the seeds' hosts and the count of each host's visits."""

    def __init__(
        self, parts: Parts, run: RunOptions, notes: Mapping[str, str], batch: FrontierBatch
    ) -> None:
        scope = parts.scope
        if scope is None:
            scope = scope_from_json(notes["scope"]) if "scope" in notes else Scope()
        else:
            batch.note("scope", scope_to_json(scope))
        self.options = scope
        self._batch = batch
        self._max_depth = run.max_depth
        self._allow_private = parts.allow_private
        self._named = frozenset(scope.hosts)
        self._domains = frozenset(scope.domains)
        self._sites: set[str] = set()  # without "www."
        self._seed_hosts: set[str] = set()
        self.seed_origins: set[str] = set()
        self._start_origins: set[str] = set()  # of the seeds that any run was started with
        self._own_origins: set[str] = set()  # of those that this run was started with
        self._visits: Counter[str] = Counter()
        self._under_way: dict[str, set[str]] = {}
        self.learn(notes)

    def describe(self) -> object:
        """What decides which links are in scope, as JSON values."""
        return scope_to_json(self.options), self._max_depth, sorted(self._sites)

    def learn(self, notes: Mapping[str, str]) -> None:
        for name, value in notes.items():
            kind, _, subject = name.partition(" ")
            if kind == "seed":
                host = subject.partition("://")[2]
                self.seed_origins.add(subject)
                if value != _ADDED:
                    self._start_origins.add(subject)
                self._seed_hosts.add(host)
                self._sites.add(host.removeprefix("www."))
            elif kind == "site":
                self._sites.add(subject.removeprefix("www."))
            elif kind == "visits":
                self._visits[subject] = int(value)

    def add_seed(self, url: str, *, added: bool) -> bool:
        """Widen the scope to a seed. Returns whether its origin is new."""
        origin = origin_of(url)
        is_new = origin not in self.seed_origins
        if added and is_new:  # It may well come from a page, so it earns no credentials.
            self._note(f"seed {origin}", _ADDED)
        elif not added and origin not in self._own_origins:
            self._own_origins.add(origin)
            self._note(f"seed {origin}")
        return is_new

    def add_site(self, url: str) -> None:
        """Widen the scope to where a seed redirects. That grants no trust."""
        self._note(f"site {host_of(url)}")

    def _note(self, name: str, value: str = "") -> None:
        self._batch.note(name, value)
        self.learn({name: value})

    def has_host(self, url: str) -> bool:
        host = host_of(url)
        if self.options.any_host or host.removeprefix("www.") in self._sites:
            return True
        if self._names(url):
            return True
        if not self._domains:
            return False
        labels, port = hostname_of(url).split("."), _port_of(url)
        parents = (".".join(labels[start:]) for start in range(len(labels)))
        return any(name in self._domains or name + port in self._domains for name in parents)

    def _names(self, url: str) -> bool:
        if not self._named:
            return False
        name = hostname_of(url)
        return name in self._named or name + _port_of(url) in self._named

    def excludes(self, url: str) -> bool:
        exclude = self.options.exclude
        return bool(exclude) and any(pattern.search(url) for pattern in exclude)

    def outside(self, link: Link) -> str | None:
        """Why a link leads out of the scope, if it does."""
        if is_seed(link):
            return None
        if not self.has_host(link.url):
            return "host"
        include = self.options.include
        if not include or link.asset or is_sitemap_file(link):
            return None
        return None if any(pattern.search(link.url) for pattern in include) else "include"

    def refusal(self, link: Link) -> str | None:
        """Why a link is not to be requested at all, if it is not."""
        if link.kind != "seed" and self.excludes(link.url):
            return "exclude"
        if self.options.external == "skip" and (reason := self.outside(link)):
            return reason
        if self._max_depth is not None and link.depth > self._max_depth + link.asset * _ASSET_DEPTH:
            return "depth"
        return None

    def allows_private(self, url: str) -> bool:
        if self._allow_private is not None:
            return self._allow_private
        return host_of(url) in self._seed_hosts or self._names(url)

    def trusts(self, url: str) -> bool:
        """Whether the caller's credentials may go to this URL."""
        # Credentials that come with new seeds are not for the seeds of an earlier run.
        return may_receive(url, self._own_origins or self._start_origins)

    def begin_visit(self, entry: Entry) -> bool:
        """Take a place within the host's limit. False if none is left."""
        limit = self.options.max_pages_per_host
        if limit is None or entry.last is not None:
            return True
        under_way = self._under_way.setdefault(entry.host, set())
        if entry.key not in under_way and self._visits[entry.host] + len(under_way) >= limit:
            return False
        under_way.add(entry.key)
        return True

    def end_visit(self, entry: Entry) -> None:
        if entry.key in self._under_way.get(entry.host, ()):
            self._under_way[entry.host].remove(entry.key)
            self._note(f"visits {entry.host}", str(self._visits[entry.host] + 1))
