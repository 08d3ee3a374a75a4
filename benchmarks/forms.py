"""Measures `spiderkit.forms`: labels and safety on real forms, and coverage of three catalogues.

    SPIDERKIT_TEST_DATA=folder python benchmarks/forms.py [labels] [safety] [catalogues] [speed]

The keyword catalogue and the speed test read Debian's postgresql-doc-15 and sqlite3-doc.
"""

import os
import sys
import time
from pathlib import Path

import spiderkit
from spiderkit.forms import FormParser
from spiderkit.testing import Site

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.forms import corpus
from tests.forms.catalogues import Cars, Doctors, Manual, paragraphs_of


def real_forms():
    """The odd lines. The rules were developed on the even ones."""
    if not (folder := os.environ.get("SPIDERKIT_TEST_DATA")):
        sys.exit("SPIDERKIT_TEST_DATA must name the folder of public test data")
    return corpus.load(Path(folder), odd=True)


def labels():
    for strip in (corpus.without_for, corpus.without_label_tags):
        pairs = list(corpus.label_pairs(real_forms(), strip))
        right = sum(corpus.same_label(*pair) for pair in pairs)
        print(f"labels, {strip.__name__}: {right} of {len(pairs)}, {right / len(pairs):.1%}")


def safety():
    taken, total = corpus.acceptance(real_forms())
    for name, types in [("unsafe", corpus.UNSAFE), *((each, [each]) for each in sorted(total))]:
        count, of = (sum(counts[each] for each in types) for counts in (taken, total))
        print(f"accepted, {name}: {count} of {of}, {count / of:.1%}")


def catalogues():
    text = paragraphs_of(Path("/usr/share/doc/postgresql-doc-15/html"), 3000)
    for name, make in {
        "selects, cut at 200": lambda seed: Cars(seed),
        "selects, cut at 100": lambda seed: Cars(seed, cap=100),
        "selects, never cut": lambda seed: Cars(seed, cap=None),
        "text fields": Doctors,
    }.items():
        for seed in (1, 2, 3):
            report(f"{name}, seed {seed}", make(seed))
    report("keywords, ranked", Manual(text))
    report("keywords, fixed order", Manual(text, ranked=False))


def report(name, catalogue):
    coverage, stats = catalogue.explore()
    line = (
        f"{name}: {coverage:.1%} of {len(catalogue.records)} records, "
        f"{stats.submissions} submissions, efficiency {stats.efficiency:.0%}"
    )
    if hasattr(catalogue, "fewest"):
        for share in (0.95, 1):
            fewest = catalogue.fewest(share)
            line += f"; fewest for {share:.0%}: {fewest} ({stats.submissions / fewest:.2f}x)"
    print(line, flush=True)


def speed():
    """Every page of this site has a search box."""
    seconds = {}
    for parser in (spiderkit.MimeParser, FormParser) * 2:
        site, start = Site.from_folder("/usr/share/doc/sqlite3"), time.process_time()
        spiderkit.crawl(site.url("/"), fetcher=site, delay=0, parser=parser()).run()
        seconds[parser] = time.process_time() - start
    print(f"CPU time: {seconds[FormParser] / seconds[spiderkit.MimeParser]:.2f}x MimeParser's")


if __name__ == "__main__":
    measures = {each.__name__: each for each in (labels, safety, catalogues, speed)}
    for name in sys.argv[1:] or measures:
        measures[name]()
