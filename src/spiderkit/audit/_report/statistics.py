"""The section of statistics."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from http.client import responses
from statistics import median

from spiderkit.audit._report.charts import MAX_BARS, Bar, bar_chart, commonest, histogram
from spiderkit.audit._report.markup import Content, Html, duration, size, tag
from spiderkit.audit._report.problems import name_of
from spiderkit.audit._report.tables import Number, Row, Tables
from spiderkit.audit._statistics import SiteStatistics

TOP = 10

_SIZES = (1e4, 1e5, 1e6, 1e7), ("Under 10 kB", "10–100 kB", "0.1–1 MB", "1–10 MB", "Over 10 MB")
_LATENCIES = (0.1, 0.3, 1, 3), ("Under 0.1 s", "0.1–0.3 s", "0.3–1 s", "1–3 s", "Over 3 s")
_RATES = (
    (1e-12, 1 / 30, 1 / 7, 1),
    ("Never seen to", "Less than monthly", "At least monthly", "At least weekly", "At least daily"),
)
_TONES = {2: "good", 4: "bad", 5: "bad"}


def statistics_tables(tables: Tables, site: SiteStatistics) -> Iterator[Content]:
    def ranking(
        heading: str, name: str, values: Mapping[str, float], show: Callable[[float], str]
    ) -> Html:
        def row(url: str) -> Row:
            return {"Address": tables.url(url), name: Number(values[url], show(values[url]))}

        id = "by-" + name.lower().replace(" ", "-")
        return tables.table(heading, "", values, row, id=id, top=TOP)

    if not site.pages:
        return
    yield tag("div", _charts(site), class_="charts")
    changing = {url: rate for url, rate in site.change_rates.items() if rate}
    rankings = (
        ranking("Most important, by links", "PageRank", site.pagerank, "{:.2%}".format),
        ranking("Largest", "Size", site.sizes, size),
        ranking("Slowest", "Time", site.latencies, duration),
        ranking("Changing most often", "Times a day", changing, "{:,.2f}".format),
    )
    yield tag("div", rankings, class_="charts")


def status_chart(site: SiteStatistics) -> Html:
    bars = [
        Bar(f"{status} {responses.get(status, '')}", count, _TONES.get(status // 100))
        for status, count in site.statuses.items()
    ]
    if silent := site.pages - site.statuses.total():
        bars.append(Bar("No response", silent, "warn"))
    return bar_chart("Responses", commonest(bars))


def _charts(site: SiteStatistics) -> Iterator[Html]:
    if sizes := site.sizes.values():
        yield bar_chart(f"Size (median {size(median(sizes))})", histogram(sizes, *_SIZES))
    if times := site.latencies.values():
        title = f"Response time (median {duration(median(times))})"
        yield bar_chart(title, histogram(times, *_LATENCIES))

    deepest = max(site.depths, default=0)
    last = min(deepest, MAX_BARS - 1)
    labels = [*map(str, range(last)), f"{last} or more" if deepest > last else str(last)]
    depths = histogram(site.depths.elements(), range(1, last + 1), labels)
    if site.unlinked:
        depths.append(Bar("Not reached by clicks", site.unlinked, "warn"))
    yield bar_chart("Clicks from the start", depths)
    yield bar_chart("File types", _bars(site.mime_types))
    yield bar_chart("How often pages change", histogram(site.change_rates.values(), *_RATES))
    failures = (Bar(name_of(kind), count, "warn") for kind, count in site.errors.items())
    yield bar_chart("Failures", commonest(failures))
    yield bar_chart("Hosts", _bars(site.hosts))
    yield bar_chart("Server software", _bars(site.servers))


def _bars(counts: Counter[str]) -> list[Bar]:
    return commonest(Bar(label or "Not stated", count) for label, count in counts.items())
