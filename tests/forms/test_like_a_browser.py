"""Chromium and the form model submit the same pages, and the server must see no difference."""

import pytest

import spiderkit
from spiderkit.forms import find_forms
from spiderkit.testing import Reply, Site

TYPED = "é €日本 ~*'()!+&=%\"😀"
EVERYTHING = """
<input name="typed"><input name="a b&quot;é" value="x&#10;y"><input value="nameless">
<input type="hidden" name="lines" value="a&#10;b&#13;c"><input type="hidden" name="_charset_">
<input type="checkbox" name="c" checked><input type="checkbox" name="c" value="2">
<input type="radio" name="r" value="1" checked><input type="RADIO" name="r" value="2" checked>
<select name="first"><option disabled>no<option>  two
  words </select>
<select name="last"><option selected>1<option selected value="">2</select>
<select name="list" size="3"><option>1</select><select name="none"></select>
<select name="many" multiple><option selected>1<optgroup disabled><option selected>2</optgroup>
<option selected label="x">3</select>
<textarea name="area">
one
two</textarea><input name="off" disabled><input name="d" dirname="d.dir" value="x">
<fieldset disabled><legend><input name="legend"></legend><input name="inside"></fieldset>
<input type="number" name="n" value="1,5"><input type="date" name="day" value="2020-02-03">
<input type="range" name="slider"><input type="range" name="steps" min="1" max="8" step="3">
<input type="color" name="colour"><input type="email" name="e" value=" a@b.test ">
<input type="file" name="file"><input type="reset" name="reset"><input type="odd" name="odd">
<button type="button" name="b">b</button><template><input name="template"></template>
<input type="submit" name="go"><input type="submit" name="other">
"""
TYPE_HERE = '<input name="typed">'
CASES = {
    "get": f'<form action="/sent?old=1#part">{EVERYTHING}</form>',
    "post": f'<form action="/sent?kept=1" method="PoSt">{EVERYTHING}</form>',
    "multipart": f'<form action=/sent method=post enctype="multipart/form-data">{EVERYTHING}',
    "plain": f'<form action="/sent" method="post" enctype="text/plain">{EVERYTHING}</form>',
    "accept": f'<form action="/sent" accept-charset="unknown iso-8859-2">{EVERYTHING}</form>',
    "table": f"""<table><form action="/sent"><tr><td>{TYPE_HERE}<td><input name="b"></tr></form>
        <form action="/other"><tr><td><input name="c"></tr></form></table><input name="d">""",
    "closed early": f'<div><form action="/sent"></div>{TYPE_HERE}</form><input name="after">',
    "left open": f'<form action="/sent"><div>{TYPE_HERE}</form><input name="b"></div>',
    "nested": f"<form action=/sent>{TYPE_HERE}<form action=/x><input name=b></form><input name=c>",
    "attribute": f"""<input name="before" form="f"><form id="f" action="/sent">{TYPE_HERE}
        <input name="away" form="g"></form><form id="g"><input name="after" form="f"></form>""",
    "image": f'<form action="/sent">{TYPE_HERE}<input type="image" name="map" alt="Go"></form>',
    "button": f"""<base href="/deep/"><form action="/x">{TYPE_HERE}
        <button formaction="../sent" formmethod="post" name="b">Go</button></form>""",
    "no action": f'<base href="/deep/"><form method="post">{TYPE_HERE}</form>',
}
SUBMIT = """() => {
    const form = document.forms[0];
    form.noValidate = true;
    form.requestSubmit(form.querySelector("[type=submit], [type=image], button:not([type])"));
}"""


@pytest.fixture(scope="module")
def tab(chromium_program):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium_program)
        yield browser.new_page()
        browser.close()


def as_received(site):
    hit = [each for each in site.hits if each.path not in ("/favicon.ico", "/robots.txt")][-1]
    mime, _, boundary = hit.headers.get("content-type", "").partition("; boundary=")
    body = hit.body.replace(boundary.encode(), b"") if boundary else hit.body
    return hit.method, hit.path, mime, body


@pytest.mark.parametrize(
    ("case", "charset"),
    [(case, "utf-8") for case in CASES]
    + [("get", "iso-8859-1"), ("post", "shift_jis"), ("multipart", "koi8-r"), ("get", "utf-16")],
)
def test_the_request_is_chromiums(tab, case, charset):
    body = CASES[case].encode(charset, "xmlcharrefreplace")
    site = Site({"/": Reply(body, content_type=f"text/html; charset={charset}")}, default="sent")
    with site.serve():
        tab.goto(site.url("/"))
        tab.fill("[name=typed]", TYPED)
        with tab.expect_navigation():
            tab.evaluate(SUBMIT)
        expected = as_received(site)

        (page,) = spiderkit.crawl(site.url("/"), delay=0, max_depth=0)
        request = find_forms(page)[0].request({"typed": TYPED})
        site.hits.clear()
        spiderkit.crawl(request, delay=0, max_depth=0).run()
        assert as_received(site) == expected
