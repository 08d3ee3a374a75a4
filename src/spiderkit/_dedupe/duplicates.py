"""Which earlier page a page repeats.

Invariant: only originals are kept. So a duplicate never names another duplicate, and a run of
small changes cannot chain unlike pages together.
"""

from hashlib import sha256

from spiderkit._dedupe.simhash import are_near, bands_of, signature_of

# Pages that are mostly menus crowd into the same few buckets. Their other bands still find them.
_MAX_BUCKET = 16


class DuplicateIndex:
    """The originals among the pages seen so far, in memory.

    Args:
        near: Compare texts too, not only bodies.
    """

    def __init__(self, near: bool) -> None:
        self._near = near
        self._digests: dict[str, bytes] = {}
        self._by_digest: dict[bytes, str] = {}
        self._signatures: dict[str, bytes] = {}
        self._by_band: dict[int, tuple[str, ...]] = {}

    def original_of(self, url: str, text: str, body: bytes) -> str | None:
        """Record a page, and return the URL of the earlier page that it repeats, if any.

        `text` is only read if `near` is set. It stands in for a body that was not stored.
        """
        self._forget(url)
        content = body or (text.encode(errors="replace") if self._near else b"")
        if not content:
            return None
        digest = sha256(content).digest()[:16]
        if original := self._by_digest.get(digest):
            return original
        if self._near and (signature := signature_of(text)):
            if original := self._near_to(signature):
                return original
            self._signatures[url] = signature
            for band in bands_of(signature):
                bucket = self._by_band.get(band, ())
                if len(bucket) < _MAX_BUCKET:
                    self._by_band[band] = (*bucket, url)
        self._digests[url] = digest
        self._by_digest[digest] = url
        return None

    def _near_to(self, signature: bytes) -> str | None:
        for band in bands_of(signature):
            for url in self._by_band.get(band, ()):
                if are_near(signature, self._signatures[url]):
                    return url
        return None

    def _forget(self, url: str) -> None:
        if digest := self._digests.pop(url, None):
            del self._by_digest[digest]
        if signature := self._signatures.pop(url, None):
            for band in bands_of(signature):
                if rest := tuple(other for other in self._by_band.pop(band, ()) if other != url):
                    self._by_band[band] = rest
