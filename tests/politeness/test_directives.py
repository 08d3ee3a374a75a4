import pytest

from spiderkit import Request, Response
from spiderkit._politeness import directives

NEITHER, NOINDEX, NOFOLLOW, BOTH = (False, False), (True, False), (False, True), (True, True)


@pytest.mark.parametrize(
    ("headers", "meta", "expected"),
    [
        ([], {}, NEITHER),
        ([], {"description": "noindex", "otherbot": "none"}, NEITHER),
        ([], {"robots": "index, follow"}, NEITHER),
        ([], {"robots": "NOINDEX"}, NOINDEX),
        ([], {"robots": "noindex nofollow"}, BOTH),
        ([], {"robots": "none"}, BOTH),
        ([], {"robots": "max-image-preview: none, noimageindex"}, NEITHER),
        ([], {"robots": "all", "mybot": "nofollow"}, NOFOLLOW),
        (["noindex"], {"robots": "nofollow"}, BOTH),
        (["None"], {}, BOTH),
        (["MyBot: nofollow"], {}, NOFOLLOW),
        (["otherbot: noindex, nofollow"], {}, NEITHER),
        (["otherbot: noindex", "nofollow"], {}, NOFOLLOW),
        (["otherbot: noindex, mybot: noarchive, nofollow"], {}, NOFOLLOW),
        (["unavailable_after: Friday, 25 Jun 2100 15:00:00 PST, noindex"], {}, NOINDEX),
        (["mybot: unavailable_after: 2100-06-25T15:00:00, nofollow"], {}, NOFOLLOW),
        (["max-snippet:-1, max-image-preview:none, nofollow"], {}, NOFOLLOW),
    ],
)
def test_directives(headers, meta, expected):
    response = Response(
        request=Request("http://example.test/"), headers=[("X-Robots-Tag", h) for h in headers]
    )
    assert directives(response, meta, "Mozilla/5.0 (compatible; mybot/1.0)") == expected
