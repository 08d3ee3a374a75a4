import pytest

from spiderkit import audit, html_errors
from spiderkit.testing import Reply
from tests.audit.sites import anchors, crawl, paths

HEAD = "<!doctype html><html lang=en><title>t</title>\n"


def test_only_the_sites_own_html_pages_are_validated():
    site = {
        "/": HEAD + anchors("/a", "/lost", "/text", "/xhtml"),
        "/a": HEAD + "<p>a</span>",
        "/text": Reply("</p>", content_type="text/plain"),
        "/xhtml": Reply("<html><script/></html>", content_type="application/xhtml+xml"),
    }
    found = audit.html(crawl(site))
    assert paths(found) == ["/a"]
    ((error,),) = found.values()
    assert (error.line, error.column, error.code) == (2, 11, "unexpected-end-tag")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<p id=a>\n<P ID='&#97;'>\n<p id=A>", [(3, "duplicate-id")]),
        ("<p id=a></p><template><p id=a></p></template><!-- <p id=a> -->", []),
        ("<p id=a></p><script>'<p id=a>'</script><textarea><p id=a></textarea>", []),
        ("<img src=a alt=''>\n<IMG src=b>", [(3, "missing-alt")]),
        ("<tt>a</tt>\n<tt>b</tt><big>c</big>", [(2, "obsolete-element"), (3, "obsolete-element")]),
        ("<svg><font></font></svg>", []),
        ("<a href='?a=1&b=2&copy=3&region=4'>R&D</a><!-- a -- b ---->", []),
        ("&nbps;", [(2, "expected-named-entity")]),
        (
            "&copy 2020\n<p title='&copy 2020'>",
            [(n, "named-entity-without-semicolon") for n in (2, 3)],
        ),
    ],
)
def test_rules(body, expected):
    assert [(error.line, error.code) for error in html_errors(HEAD + body)] == expected


@pytest.mark.parametrize(
    ("markup", "codes"),
    [
        ("<title>t</title>", ["missing-lang"]),
        ("<html lang=' '><title> </title>", ["missing-lang", "missing-title"]),
        ("<html lang=fi><svg><title>an icon</title></svg>", ["missing-title"]),
    ],
)
def test_a_page_needs_a_language_and_a_title(markup, codes):
    assert [error.code for error in html_errors("<!doctype html>" + markup)] == codes


def test_messages_do_not_speak_of_the_parser():
    errors = html_errors(HEAD + "<b><i></b></i><table>x<b></b></table>")
    assert len(errors) >= 4
    assert not any("voodoo" in error.message or "agency" in error.message for error in errors)
