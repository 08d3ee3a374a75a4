import pytest

from spiderkit import UsageError
from tests.forms import corpus
from tests.forms.pages import forms_in

SHOP = """<form action="/find?old=1">
<label>Town or city <input name="c"></label>
<select name="size"><option value="s">Small<option value="l">Très grand</select>
<select name="tag" multiple><option>a<option>b<option>c</select>
<input type="radio" name="state" value="n" checked> New
<input type="radio" name="state" value="u"> Used
<input type="hidden" name="stock" value="0"><input type="checkbox" name="stock" value="1"> In stock
<button name="go" value="1">List</button><button formaction="/map" formmethod="post">Map</button>
</form>"""


@pytest.mark.parametrize(
    ("values", "query"),
    [
        ({}, "c=&size=s&state=n&stock=0"),
        ({"CITY or town": "Évry", "size": "tres grand"}, "c=%C3%89vry&size=l&state=n&stock=0"),
        ({"c": 7, "tag": ["c", "a"]}, "c=7&size=s&tag=a&tag=c&state=n&stock=0"),
        ({"state": "Used", "stock": True}, "c=&size=s&state=u&stock=0&stock=1"),
        ({"Used": True}, "c=&size=s&state=u&stock=0"),
    ],
)
def test_fields_are_filled_by_name_or_label(values, query):
    assert forms_in(SHOP)[0].request(values).url == f"http://example.test/find?{query}&go=1"


def test_a_button_can_redirect_the_form():
    request = forms_in(SHOP)[0].request(button="map")
    assert (request.method, request.url) == ("POST", "http://example.test/map")
    assert request.headers["Referer"] == "http://example.test/page"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"values": {"colour": "red"}}, "no field called 'colour'; it has 'c' .Town or city"),
        ({"values": {"size": "XL"}}, "no choice 'XL'; it has 'Small'"),
        ({"values": {"c": ["a", "b"]}}, "2 values"),
        ({"values": {"state": ["n", "u"]}}, "2 values"),
        ({"values": {"c": True}}, "not a checkbox"),
        ({"values": {"c": None}}, "must be text"),
        ({"values": "c=1"}, "values must map"),
        ({"button": "Buy"}, "no button 'Buy'; it has 'List', 'Map'"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(UsageError, match=message):
        forms_in(SHOP)[0].request(**arguments)


def test_forms_that_no_server_receives_are_left_out():
    html = """<form action="javascript:go()"></form><form action="mailto:a@example.test"></form>
    <form method="dialog"></form><!-- <form action="/a"> --><template><form></form></template>
    <script>"<form action=/b>"</script><FORM ACTION=/kept></FORM>"""
    assert [form.action for form in forms_in(html)] == ["http://example.test/kept"]


@pytest.mark.parametrize(
    "markup",
    [
        '<label for="x">City</label><p>Hint <input id="x" name="a"><input name="b" title="Zip">',
        '<b id="x">City</b><p>Hint <input aria-labelledby="x" name=a><input aria-label=Zip name=b>',
        "<label>City <input name=a></label><label><input name=b> Zip</label>",
        "City <input name=a><br>Zip <input name=b> (five digits)",
        "<div><input name=a><label>City</label></div><div><input name=b><label>Zip</label></div>",
        "<table><tr><td>City<td><input name=a><tr><td><b>Zip</b><td><input name=b></table>",
        "<table><tr><th>City<th>Zip<tr><td><input name=a><td><input name=b></table>",
        "<table><tr><th colspan=2>City<th>Zip<tr><td><input name=a><td><td><input name=b></table>",
        "<dl><dt>City<dd><input name=a><dt>Zip<dd><select name=b><option>1</select></dl>",
        "Show: <input type=radio name=a> City <input type=checkbox name=b> Zip",
        "<h2>Find a shop</h2><input name=a placeholder=City><input name=Zip>",
    ],
)
def test_labels(markup):
    (form,) = forms_in(f"<form>{markup}</form>")
    assert [field.label for field in form.fields] == ["City", "Zip"]


@pytest.mark.parametrize(
    "markup",
    [
        "<form><input name=q></form>",
        "<form method=post><input name=keys><button id=edit-submit>Search</button></form>",
        "<form method=post action=/x><input name=a><button>Rechercher</button></form>",
        "<form method=post action=/x><input name=a><input type=submit value=Найти></form>",
        "<form action=/cars>Make <select name=m><option>a</select><button>Go</button></form>",
        "<form action=/staff>Surname <input name=n> Phone <input name=p><button>Search</button>",
    ],
)
def test_searches(markup):
    assert forms_in(markup)[0].is_search


@pytest.mark.parametrize(
    "markup",
    [
        "<form action=/search><input name=q><input type=password name=p></form>",
        "<form action=/search><input name=q><input type=file name=f></form>",
        "<form action=/x><input name=username><button>Next</button></form>",
        "<form action=/x>Your e-mail <input name=a><button>OK</button></form>",
        "<form action=/x><input name=a placeholder=you@example.test></form>",
        "<form action=/x><input name=a><button>S'abonner</button></form>",
        "<form action=/x><input name=subject><textarea name=b></textarea></form>",
        "<form action=/x><select name=size><option>S</select><button>Add to bag</button></form>",
        "<form action=/x><input name=qty><button>OK</button></form>",
        "<form action=/items/delete><input name=q></form>",
        "<form action=/x><input name=q><input type=hidden name=_method value=DELETE></form>",
        "<form><input name=q><button>Search</button><button>Delete selected</button></form>",
        "<form><input name=s><select name=action2><option>-<option value=trash>Bin</select></form>",
        "<form><input name=q><button formaction=/remove>Search</button></form>",
        "<form method=post action=/search><input name=title><button>Save search</button></form>",
        "<form method=post action=/x><input name=a><button>OK</button></form>",
    ],
)
def test_other_forms_are_not_searches(markup):
    assert not forms_in(markup)[0].is_search


@pytest.mark.parametrize("piece", ["<form ", "<form>", "<!--", "<input a='", "<label>", "<div>x"])
def test_broken_markup_raises_nothing(piece):
    forms = forms_in("<form action=/s><input name=q></form>" + piece * 2000)
    assert forms[0].request({"q": "a"}).url == "http://example.test/s?q=a"


@pytest.fixture(scope="module")
def real_forms(public_data):
    return corpus.load(public_data, odd=False)


def test_labels_of_real_forms(real_forms):
    pairs = list(corpus.label_pairs(real_forms, corpus.without_for))
    assert sum(corpus.same_label(*pair) for pair in pairs) >= 0.9 * len(pairs) > 0


def test_real_searches_are_told_from_unsafe_forms(real_forms):
    taken, total = corpus.acceptance(real_forms)
    assert taken["search"] >= 0.85 * total["search"]
    assert sum(taken[t] for t in corpus.UNSAFE) < 0.01 * sum(total[t] for t in corpus.UNSAFE)
