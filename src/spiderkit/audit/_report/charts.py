"""Bar charts as inline SVG."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spiderkit.audit._report.markup import Html, clipped, tag

MAX_BARS = 8

_WIDTH, _LABELS, _LONGEST, _ROW = 460, 180, 160, 24
_LABEL_LENGTH = 25


class Bar(NamedTuple):
    """`tone` is `"good"`, `"warn"` or `"bad"`, if the bar is not a neutral one."""

    label: str
    value: int
    tone: str | None = None


def bar_chart(title: str, bars: Sequence[Bar]) -> Html:
    """A bar for each part of a whole, or nothing if that is empty."""
    total = sum(bar.value for bar in bars)
    if not total:
        return Html()
    longest = max(bar.value for bar in bars)
    rows = []
    for number, bar in enumerate(bars):
        top = number * _ROW
        width = round(max(_LONGEST * bar.value / longest, 1.5), 1) if bar.value else 0
        label = clipped(bar.label, _LABEL_LENGTH)
        share = tag("tspan", _percentage(bar.value / total), dx=4, class_="muted")
        rows.append(
            tag(
                "g",
                tag("title", f"{clipped(bar.label)}: {bar.value:,}"),
                tag("text", label, x=_LABELS - 8, y=top + 16, text_anchor="end"),
                tag("rect", x=_LABELS, y=top + 4, width=width, height=16, rx=2, class_=bar.tone),
                tag("text", f"{bar.value:,}", share, x=_LABELS + width + 6, y=top + 16),
            )
        )
    description = "; ".join(f"{clipped(bar.label)}: {bar.value:,}" for bar in bars)
    box = f"0 0 {_WIDTH} {_ROW * len(bars)}"
    return tag(
        "figure",
        tag("figcaption", title),
        tag("svg", rows, viewBox=box, role="img", aria_label=description),
    )


def commonest(bars: Iterable[Bar]) -> list[Bar]:
    """The longest bars, and one for all the others."""
    ranked = sorted(bars, key=lambda bar: (-bar.value, bar.label))
    if len(ranked) <= MAX_BARS:
        return ranked
    rest = ranked[MAX_BARS - 1 :]
    return [*ranked[: MAX_BARS - 1], Bar(f"{len(rest):,} others", sum(bar.value for bar in rest))]


def histogram(values: Iterable[float], edges: Sequence[float], labels: Sequence[str]) -> list[Bar]:
    """A bar for each range between edges, and one for each end."""
    counts = Counter(bisect_right(edges, value) for value in values)
    return [Bar(label, counts[at]) for at, label in enumerate(labels)]


def _percentage(share: float) -> str:
    if share < 0.01:
        return "(<1%)" if share else ""
    return "(>99%)" if 0.99 < share < 1 else f"({share:.0%})"
