"""The host parser of the WHATWG URL Standard: domains, IPv4 and IPv6.

Every refusal is a `ValueError` whose message says what is wrong with the host.
"""

import re
import unicodedata
from ipaddress import IPv4Address, IPv6Address
from urllib.parse import unquote

# Punycode takes quadratic time. The DNS stops well short of these, at 253 and 63.
_MAX_UNICODE_DOMAIN = 1000
_MAX_UNICODE_LABEL = 100

_FORBIDDEN = re.compile(r"[\x00-\x20#%/:<>?@\[\\\]^|\x7f]")
_NUMBER = re.compile(r"[0-9]++|0x[0-9a-f]*+")
_IPV6_CHARACTERS = re.compile(r"\[[0-9A-Fa-f:.]{2,45}\]")
_JOINERS = "\u200c\u200d"


def parse_host(text: str) -> str:
    """The canonical form of a host."""
    if text.startswith("["):
        return _ipv6(text)
    domain = unquote(text)
    domain = domain.lower() if domain.isascii() else _to_ascii(domain)
    if not domain:
        raise ValueError("it has no host")
    if forbidden := _FORBIDDEN.search(domain):
        raise ValueError(f"its host holds {forbidden[0]!r}")
    labels = domain.removesuffix(".")
    return _ipv4(labels) if _NUMBER.fullmatch(labels.rpartition(".")[2]) else domain


def _ipv4(text: str) -> str:
    try:
        *first, last = map(_ipv4_number, text.split(".", 3))
        return str(IPv4Address(bytes(first) + last.to_bytes(4 - len(first))))
    except (ValueError, OverflowError):
        raise ValueError("its host ends in a number but is not an IPv4 address") from None


def _ipv4_number(text: str) -> int:
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    if text.startswith("0x"):
        return int(text[2:] or "0", 16)
    if text.startswith("0"):
        return int(text, 8)
    return int(text[:11])  # eleven digits already overflow, and int() is quadratic in base ten


def _ipv6(text: str) -> str:
    try:
        if not _IPV6_CHARACTERS.fullmatch(text):
            raise ValueError(text)
        address = IPv6Address(text[1:-1])
    except ValueError:
        raise ValueError("its host is in brackets but is not an IPv6 address") from None
    if mapped := address.ipv4_mapped:  # Newer Pythons would write it with dots.
        return f"[::ffff:{int(mapped) >> 16:x}:{int(mapped) & 0xFFFF:x}]"
    return f"[{address}]"


def _to_ascii(domain: str) -> str:
    """UTS 46 as browsers apply it. `idna.encode` is the stricter IDNA 2008, which bans emoji."""
    import idna

    if len(domain) > _MAX_UNICODE_DOMAIN:
        raise ValueError(f"its international host is over {_MAX_UNICODE_DOMAIN} characters")
    try:
        labels = [_decoded(label) for label in idna.uts46_remap(domain, False).split(".")]
        right_to_left = any(
            unicodedata.bidirectional(each) in ("R", "AL", "AN") for each in "".join(labels)
        )
        for label in filter(None, labels):
            if unicodedata.category(label[0]).startswith("M"):
                raise ValueError("a label starts with a combining mark")
            if any(
                each in _JOINERS and not idna.valid_contextj(label, position)
                for position, each in enumerate(label)
            ):
                raise ValueError("a label holds a misplaced joiner")
            if right_to_left:
                idna.check_bidi(label, check_ltr=True)
    except ValueError as error:
        raise ValueError(f"its host is not a valid international name ({error})") from None
    return ".".join(
        label if label.isascii() else "xn--" + label.encode("punycode").decode() for label in labels
    )


def _decoded(label: str) -> str:
    import idna

    if len(label) > _MAX_UNICODE_LABEL:
        raise ValueError(f"a label is over {_MAX_UNICODE_LABEL} characters")
    if not label.startswith("xn--"):
        return label
    decoded = label[4:].encode("ascii").decode("punycode")
    if (
        decoded.isascii()
        or decoded.startswith("xn--")
        or idna.uts46_remap(decoded, False) != decoded
    ):
        raise ValueError("a label is not valid Punycode")
    return decoded
