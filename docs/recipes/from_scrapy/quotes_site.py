"""Run a recipe of this folder on a demo site: `python quotes_site.py pagination.py`."""

import sys
from pathlib import Path

from spiderkit.testing import Hit, Reply, Site

PAGES = 3
FORM = """<form method=post><input type=hidden name=csrf value=42>
<input name=username><input name=password type=password><button>Log in</button></form>"""


def quote(number: int) -> str:
    tags = "".join(f"<a class=tag href=/tag/{tag}>tag {tag}</a>" for tag in range(number % 3))
    return f"""<div class=quote><span class=text>“Saying {number}”</span>
    by <small class=author>Author {number % 2}</small> {tags}
    <a class=more href=/q/{number}>More</a></div>"""


def answer(hit: Hit) -> str | Reply | None:
    match hit.path.partition("?")[0].split("/")[1:]:
        case [""]:
            number = int(hit.query.get("page", 1))
            more = f"<ul><li class=next><a href='?page={number + 1}'>Next</a></ul>"
            return quote(2 * number - 1) + quote(2 * number) + (more if number < PAGES else "")
        case ["q", number]:
            return Reply(status=301, headers={"Location": f"/quote/{number}"})
        case ["quote", number]:
            return f"<p class=year>First printed in {1900 + int(number)}."
        case ["login"] if hit.form.get("csrf") == "42" and hit.form.get("password") == "demo":
            return Reply(status=303, headers={"Location": "/saved", "Set-Cookie": "session=1"})
        case ["login"]:
            return FORM
        case ["saved"] if hit.headers.get("cookie") == "session=1":
            return quote(2) + quote(5)
        case ["saved"]:
            return Reply(status=302, headers={"Location": "/login"})
    return None


if __name__ == "__main__":
    with Site(default=answer).serve() as site:
        recipe = Path(sys.argv[1]).read_text(encoding="utf-8")
        exec(recipe.replace("https://example.org", site.url("")), {})
    print(Path("quotes.jsonl").read_text(encoding="utf-8"), end="")
