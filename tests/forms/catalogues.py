"""Sites whose records are reached only through a form, for the tests and the benchmark."""

import random
import re
from collections import defaultdict
from html import escape
from itertools import combinations
from urllib.parse import parse_qsl, urlencode

import spiderkit
from spiderkit.forms import FormParser
from spiderkit.testing import Reply, Site

NEWSLETTER = """<form action="/newsletter" method="post"><input name="email">
<button>Subscribe</button></form>"""
MENU = '<nav><a href="/">Home</a> <a href="/about">About</a></nav>'


def select(name, values, any_label=None, current=None):
    options = f'<option value="">{any_label}</option>' if any_label else ""
    for value in values:
        options += f"<option{' selected' if value == current else ''}>{escape(value)}</option>"
    return f'<select name="{name}">{options}</select>'


def skewed(rng, values):
    return rng.choices(values, [1 / (rank + 3) for rank in range(len(values))])[0]


class Catalogue:
    """`records` is a list of dictionaries, and record n is at `record_prefix` + n."""

    record_prefix = "/record/"

    def __init__(self):
        self.options = {}
        self.site = Site({"/about": MENU}, default=self.record)

    def record(self, hit):
        if hit.path.startswith(self.record_prefix):
            record = self.records[int(hit.path.removeprefix(self.record_prefix))]
            return f"{MENU}<p>{escape(' '.join(map(str, record.values())))}"
        return None

    def explore(self, **options):
        """Crawl it. Returns the share of records fetched and the form's stats."""
        parser = FormParser(**self.options)
        crawl = spiderkit.crawl(
            self.site.url("/"), fetcher=self.site, delay=0, parser=parser, **options
        )
        crawl.run()
        return self.coverage(), max(parser.stats, key=lambda each: each.submissions)

    def coverage(self):
        fetched = {path for path in self.site.paths if path.startswith(self.record_prefix)}
        return len(fetched) / len(self.records)


class Cars(Catalogue):
    """GET, three selects and two decoys; numbered pages; an optional cap on every list."""

    FILTERS = ("make", "year", "fuel")

    def __init__(self, seed=0, count=2400, cap=200, blank_allowed=False):
        super().__init__()
        rng = random.Random(seed)
        self.cap, self.blank_allowed = cap, blank_allowed
        self.domains = {
            "make": [f"Make {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"],
            "year": [str(year) for year in range(2010, 2025)],
            "fuel": ["Petrol", "Diesel", "Hybrid", "Electric"],
        }
        popular = {name: rng.sample(each, len(each)) for name, each in self.domains.items()}
        self.records = [
            {name: skewed(rng, each) for name, each in popular.items()}
            | {"price": rng.randrange(2000, 60000)}
            for _ in range(count)
        ]
        self.site["/"] = lambda hit: self.frame(
            {}, f'Today: <a href="/record/{seed}">a bargain</a>'
        )
        self.site["/cars"] = self.search

    def frame(self, query, content):
        rows = "".join(
            f"<tr><td>{name.title()}<td>{select(name, each, 'Any', query.get(name))}"
            for name, each in self.domains.items()
        )
        # Nothing in the first decoy's name or words gives it away.
        return f"""{MENU}<table><form action="/cars">{rows}
        <tr><td>Arrange<td>{select("x1", ["As they came", "Cheap ones on top", "Dear ones on top"])}
        <tr><td>Per page<td>{select("n", ["25", "50", "100"])}
        <tr><td><input type="submit" value="Show cars"></form></table>{content}{NEWSLETTER}"""

    def search(self, hit):
        query = hit.query
        wanted = {name: query[name] for name in self.FILTERS if query.get(name)}
        if not wanted and not self.blank_allowed:
            return self.frame(query, "<p>Pick at least one thing.")
        found = [n for n, car in enumerate(self.records) if wanted.items() <= car.items()]
        if query["x1"] != "As they came":
            found.sort(key=lambda n: self.records[n]["price"], reverse="Dear" in query["x1"])
        found, size, page = found[: self.cap], int(query["n"]), int(query.get("p", 1))
        if not found:
            return self.frame(query, '<p>We are out of those. <a href="/about">Ask us</a>')
        items = "".join(
            f'<li><a href="/record/{n}">Car {n}</a>' for n in found[(page - 1) * size : page * size]
        )
        pages = " ".join(
            f'<a href="/cars?{escape(urlencode(query | {"p": n}))}">{n}</a>'
            for n in range(max(1, page - 3), min(page + 3, -(-len(found) // size)) + 1)
            if n != page
        )
        return self.frame(query, f"<ul>{items}</ul>{pages}")

    def fewest(self, share=0.95):
        """The fewest submissions that reach `share`, for one who knows the records.

        Greedy over every combination of filters, which is exact when one field's values suffice.
        """
        lists = defaultdict(list)
        for size in range(0 if self.blank_allowed else 1, 4):
            for names in combinations(self.FILTERS, size):
                for n, car in enumerate(self.records):
                    lists[tuple((name, car[name]) for name in names)].append(n)
        sets = {key: set(each[: self.cap]) for key, each in lists.items()}
        single = [
            [s for key, s in sets.items() if [k for k, _ in key] == [f]] for f in self.FILTERS
        ]
        return min(greedy(each, share * len(self.records)) for each in [sets.values(), *single])


def greedy(sets, wanted):
    covered, count = set(), 0
    while len(covered) < wanted:
        best = max(sets, key=lambda each: len(each - covered))
        if best <= covered:
            return float("inf")
        covered, count = covered | best, count + 1
    return count


class Doctors(Catalogue):
    """POST, then a redirect; text fields with opaque names under French headings; Latin-1.

    Both the town and the speciality must be given. The caller knows the towns, and the
    specialities are in a select on another page.
    """

    record_prefix = "/praticien/"
    TOWNS = ("Lyon", "Nantes", "Orléans", "Nîmes", "Besançon", "Brest", "Évry", "Pau", "Metz")
    TOWNS += ("Saint-Étienne", "Angers", "Dijon", "Tours", "Caen", "Reims", "Lille")
    SPECIALITIES = ("Cardiologie", "Pédiatrie", "Dermatologie", "Neurologie", "Radiologie")
    SPECIALITIES += ("Psychiatrie", "Urologie", "Gériatrie", "Médecine générale", "Oncologie")

    def __init__(self, seed=0, count=2000):
        super().__init__()
        rng = random.Random(seed)
        towns, kinds = (rng.sample(each, len(each)) for each in (self.TOWNS, self.SPECIALITIES))
        self.records = [
            {"town": skewed(rng, towns), "kind": skewed(rng, kinds)} for _ in range(count)
        ]
        self.options = {"values": {"EXERCICE, ville d'": [*self.TOWNS, "Atlantis"]}, "post": True}
        self.searches = []
        self.site["/"] = self.page(f"""<a href="/avis">Avis</a>
            <form method="post" action="/annuaire.do">
            <input type="hidden" name="v" value="2"><table>
            <tr><th>Nom<th>Ville d'exercice<th>Spécialité
            <tr><td><input name="f1"><td><input name="f2"><td><input name="f3"></table>
            <input type="submit" name="ok" value="Rechercher"></form>{NEWSLETTER}""")
        self.site["/avis"] = self.page(f"""<form method="post" action="/avis">
            Votre spécialité {select("s", self.SPECIALITIES, "Choisissez")}
            <textarea name="texte"></textarea><button>Envoyer</button></form>""")
        self.site["/annuaire.do"] = self.search
        self.site["/liste"] = self.results

    def page(self, content):
        return Reply(
            (MENU + content).encode("latin-1"), content_type="text/html; charset=iso-8859-1"
        )

    def search(self, hit):
        self.searches.append(dict(parse_qsl(hit.body.decode(), encoding="latin-1")))
        return Reply(status=303, headers={"Location": f"/liste?s={len(self.searches) - 1}"})

    def results(self, hit):
        asked, start = self.searches[int(hit.query["s"])], int(hit.query.get("debut", 0))
        if not (asked.get("f2") and asked.get("f3")):
            return self.page("<p>Indiquez une ville et une spécialité.")
        wanted = {"town": asked["f2"], "kind": asked["f3"]}
        found = [n for n, each in enumerate(self.records) if each == wanted]
        if not found:
            return self.page(f"<p>Personne à {asked['f2']}. <a href='/about'>Aide</a>")
        rows = "".join(
            f'<tr><td><a href="/praticien/{n}">Dr {n}</a>' for n in found[start : start + 20]
        )
        more = f'<a href="?s={hit.query["s"]}&amp;debut={start + 20}">Suivant</a>'
        return self.page(f"<table>{rows}</table>{more * (start + 20 < len(found))}")

    def fewest(self, share=0.95):
        lists = defaultdict(set)
        for n, each in enumerate(self.records):
            lists[each["town"], each["kind"]].add(n)
        return greedy(lists.values(), share * len(self.records))


class Manual(Catalogue):
    """One box over paragraphs of real text: ranked, ten to a page, fifty at most."""

    def __init__(self, paragraphs, cap=50, ranked=True):
        super().__init__()
        self.cap = cap
        self.records = [{"text": each} for each in paragraphs]
        self.index = defaultdict(list)
        for n, text in enumerate(paragraphs):
            words = re.findall(r"\w+", text.lower())
            for word in set(words):
                self.index[word].append((-words.count(word) / len(words) if ranked else 0, n))
        self.site["/"] = self.frame("", "<h1>The manual</h1><p>Look up any function or type here.")
        self.site["/find"] = self.search

    def frame(self, word, content):
        return f"""{MENU}<form action="/find"><input name="w" value="{escape(word)}"
            placeholder="Search the manual"></form>{content}"""

    def search(self, hit):
        word, start = hit.query["w"], int(hit.query.get("from", 0))
        found = [n for _, n in sorted(self.index.get(word.lower(), ()))][: self.cap]
        if not found:
            return self.frame(word, f"<p>The manual is silent on {escape(word)}.")
        items = "".join(
            f'<dt><a href="/record/{n}">Section {n}</a><dd>{escape(self.records[n]["text"][:80])}'
            for n in found[start : start + 10]
        )
        query = escape(urlencode({"w": word, "from": start + 10}))
        more = f'<a rel="next" href="/find?{query}">›</a>' * (start + 10 < len(found))
        return self.frame(word, f"<h1>On {escape(word)}</h1><dl>{items}</dl>{more}")


def paragraphs_of(folder, count):
    """Different paragraphs of prose, spread over a folder of documentation."""
    found = {}
    for file in sorted(folder.rglob("*.html"), key=lambda each: each.name[::-1]):
        text = spiderkit.parse(file.read_bytes(), url="http://example.test/").text
        found.update(dict.fromkeys([each for each in text.splitlines() if len(each) > 150][:20]))
        if len(found) >= count:
            break
    return list(found)[:count]
