import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spiderkit import InvalidURL, UsageError, normalize_url, url_key
from spiderkit._urls import OtherScheme, resolver
from spiderkit._urls.whatwg import parse_url

PAGE = "http://example.test/d/page.html"


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("HTTP://Example.TEST/Doc/aB?k=Xy", "http://example.test/Doc/aB?k=Xy"),
        ("/sale-50%25", "http://example.test/sale-50%25"),
        ("/c%23/intro", "http://example.test/c%23/intro"),
        ("/i.php?/t/7/&z=1&flag", "http://example.test/i.php?/t/7/&z=1&flag"),
        ("http://my_shop.example.test/", "http://my_shop.example.test/"),
        ("https://ab--cd.example.test/", "https://ab--cd.example.test/"),
        ("http://xn--ls8h.example.test/", "http://xn--ls8h.example.test/"),
        ("http://💩.example.test/", "http://xn--ls8h.example.test/"),
        ("http://Bücher.test", "http://xn--bcher-kva.test/"),
        ("\n  /ne\nxt\t ", "http://example.test/next"),
        ("", PAGE),
        ("#top", PAGE),
        ("?", PAGE + "?"),
        ("?a=b#c?d", PAGE + "?a=b"),
        ("./", "http://example.test/d/"),
        ("../../../x", "http://example.test/x"),
        ("a/%2E%2e/b/.", "http://example.test/d/b/"),
        (".hidden", "http://example.test/d/.hidden"),
        ("\\x\\y?a\\b", "http://example.test/x/y?a\\b"),
        ("//other.test:80", "http://other.test/"),
        ("https://other.test:80", "https://other.test:80/"),
        ("http:x", "http://example.test/d/x"),
        ("https:x", "https://x/"),
        ("a b/é?c d=é'", "http://example.test/d/a%20b/%C3%A9?c%20d=%C3%A9%27"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://2130706433/", "http://127.0.0.1/"),
        ("http://[0:0:0:0:0:FFFF:1.2.3.4]/", "http://[::ffff:102:304]/"),
        ("http://[1:0:0:2:0:0:0:3]:8/", "http://[1:0:0:2::3]:8/"),
        ("http://a@b:c:d@h.test/", "http://a%40b:c%3Ad@h.test/"),
        ("/\udc80?\ud800", "http://example.test/%EF%BF%BD?%EF%BF%BD"),
    ],
)
def test_gives_what_a_browser_would_request(href, expected):
    assert normalize_url(href, PAGE) == expected
    assert resolver(PAGE)(href) == expected
    assert normalize_url(expected) == expected


@pytest.mark.parametrize(
    ("encoding", "query"),
    [
        ("windows-1252", "%E9%26%239733%3B"),
        ("Latin1", "%E9%26%239733%3B"),
        ("shift_jis", "%26%23233%3B%81%9A"),
        ("UTF8", "%C3%A9%E2%98%85"),
        ("utf-16", "%C3%A9%E2%98%85"),
    ],
)
def test_only_the_query_uses_the_encoding_of_the_page(encoding, query):
    expected = f"http://example.test/top%E2%98%85?q={query}"
    assert normalize_url("/top★?q=é★", PAGE, encoding=encoding) == expected
    assert resolver(PAGE, encoding)("/top★?q=é★") == expected


def test_an_unknown_encoding_is_the_callers_mistake():
    with pytest.raises(UsageError, match=r"encoding.*klingon"):
        normalize_url("?é", PAGE, encoding="klingon")


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("http://[your-host]/", "IPv6"),
        ("http://[::1%25eth0]/", "IPv6"),
        ("http://", "no host"),
        ("http://a b/", "holds ' '"),
        ("http://a.test:65536/", "port"),
        ("http://a.test:٨٠/", "port"),
        ("http://1.2.3.256/", "IPv4"),
        ("http://1.2.3.4.5/", "IPv4"),
        ("http://\ud800.test/", "international"),
        ("http://" + "é" * 101 + ".test/", "over 100"),
        ("http://" + "é." * 501 + "test/", "over 1000"),
        ("example.test/a", "does not start with http"),
    ],
)
def test_a_broken_url_is_refused_with_the_reason(url, reason):
    with pytest.raises(InvalidURL, match=reason) as refusal:
        normalize_url(url)
    assert not isinstance(refusal.value, OtherScheme)


@pytest.mark.parametrize("href", ["mailto:a@b.test", " Java\nScript:go()", "data:,", "ftp://h/"])
def test_other_schemes_are_told_from_broken_urls(href):
    with pytest.raises(OtherScheme):
        resolver(PAGE)(href)


def test_a_refusal_does_not_show_a_password():
    with pytest.raises(InvalidURL) as refusal:
        normalize_url("http://user:hunter2@bad host/")
    assert "hunter2" not in str(refusal.value)


def test_the_base_is_normalized_and_matters_only_to_relative_urls():
    assert normalize_url("x", "HTTP://Example.test:80/a/../b/c#d/e") == "http://example.test/b/x"
    assert normalize_url("HTTP://a.test", "about:blank") == "http://a.test/"
    with pytest.raises(InvalidURL, match="its base 'nowhere'"):
        normalize_url("x", "nowhere")


PIECES = [
    *"/\\.?#@:%&=;|^`{'\"<[] \t\n\0-_aZé0",
    *("http:", "https://", "//", "..", "../", "./", "%2e", "%2E", "%41", "%25", "x.test"),
    *(":80", ":443", ":8080", ":65536", ":080", "0x", "255", "1.2.3.4", "[::1]", ";jsessionid=1"),
]
hrefs = st.builds(
    str.__add__,
    st.sampled_from(["", "/", "../", "http://", "https://a.test", "http://1.2.3."]),
    st.lists(st.sampled_from(PIECES), max_size=6).map("".join),
)
bases = st.sampled_from([PAGE, "http://h/", "https://u:p@h.test:81/a//b/?q=/x/y"])


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except InvalidURL as error:
        return type(error)


@settings(max_examples=1000)
@given(hrefs | st.text(st.characters()), bases)
def test_the_fast_path_agrees_with_the_full_parser(href, base):
    expected = outcome(parse_url, href, base, "utf-8")
    assert outcome(normalize_url, href, base) == expected
    assert outcome(resolver(base), href) == expected


def test_the_fast_path_agrees_on_every_pair_of_pieces():
    resolve = resolver(PAGE)
    for start in ("", "/", "../", "a/", "http://", "http://a.test", "https://a.test/"):
        for href in (start + first + second for first in PIECES for second in PIECES):
            assert outcome(resolve, href) == outcome(parse_url, href, PAGE, "utf-8"), href


@settings(max_examples=500)
@given(hrefs, bases)
def test_urls_and_keys_are_fixed_points(href, base):
    url = outcome(normalize_url, href, base)
    if isinstance(url, str):
        key = url_key(url)
        assert url.isascii()
        assert normalize_url(url) == url
        assert url_key(key) == normalize_url(key) == key


@pytest.mark.parametrize("start", ["", "http://", "http://a.test:", "http://a.test/?"])
@pytest.mark.parametrize("piece", ["../", "a.", "1", "1.", "/", "@", ":", "%", "[", "é", "&"])
def test_a_huge_url_ends_in_a_result_or_a_short_refusal(start, piece):
    """Work that is quadratic in the length would run into the suite's timeout."""
    try:
        url = normalize_url(start + piece * 200_000 + " x", PAGE)
    except InvalidURL as error:
        assert len(str(error)) < 400
    else:
        assert url.startswith("http://")
