"""Line and bar charts as SVG text, for the benchmarks' figures in docs/charts/."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

CHARTS = Path(__file__).resolve().parents[1] / "docs" / "charts"

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]
WIDTH, HEIGHT = 720, 400
LEFT, RIGHT, TOP, BOTTOM = 80, 690, 76, 340


def line_chart(
    series: Mapping[str, Sequence[tuple[float, float]]],
    *,
    title: str,
    x_label: str,
    y_label: str,
    x_format: str = "{:g}",
    y_format: str = "{:g}",
) -> str:
    """One line through each named sequence of (x, y) points. Both axes start at zero."""
    points = [point for line in series.values() for point in line]
    x_ticks = _ticks(max(x for x, _ in points))
    y_ticks = _ticks(max(y for _, y in points))

    def across(x: float) -> float:
        return LEFT + (RIGHT - LEFT) * x / x_ticks[-1]

    marks = [_text(across(tick), BOTTOM + 20, x_format.format(tick)) for tick in x_ticks]
    marks.append(_text((LEFT + RIGHT) / 2, BOTTOM + 45, x_label))
    for index, line in enumerate(series.values()):
        path = " ".join(f"{across(x):.1f},{_up(y, y_ticks):.1f}" for x, y in line)
        marks.append(
            f'<polyline points="{path}" fill="none" stroke="{_colour(index)}" stroke-width="2"/>'
        )
    return _frame(marks, list(series), title, y_label, y_ticks, y_format)


def bar_chart(
    groups: Mapping[str, Mapping[str, float]], *, title: str, y_label: str, y_format: str = "{:g}"
) -> str:
    """A cluster of labelled bars for each group. Bars of the same name share a colour."""
    names = list(dict.fromkeys(name for bars in groups.values() for name in bars))
    y_ticks = _ticks(max(value for bars in groups.values() for value in bars.values()))
    room = (RIGHT - LEFT) / len(groups)
    width = room / (len(names) + 1)
    marks = []
    for place, (group, bars) in enumerate(groups.items()):
        marks.append(_text(LEFT + room * (place + 0.5), BOTTOM + 20, group))
        for name, value in bars.items():
            index = names.index(name)
            x, y = LEFT + room * place + width * (index + 0.5), _up(value, y_ticks)
            marks.append(
                f'<rect x="{x + 1:.1f}" y="{y:.1f}" width="{width - 2:.1f}" '
                f'height="{BOTTOM - y:.1f}" fill="{_colour(index)}"/>'
            )
            marks.append(_text(x + width / 2, y - 5, y_format.format(value), 'font-size="11"'))
    return _frame(marks, names, title, y_label, y_ticks, y_format)


def save(name: str, svg: str) -> Path:
    """Write a chart to docs/charts/NAME.svg."""
    CHARTS.mkdir(parents=True, exist_ok=True)
    path = CHARTS / f"{name}.svg"
    path.write_text(svg, encoding="utf-8")
    return path


def _frame(
    marks: list[str], names: list[str], title: str, label: str, ticks: list[float], form: str
) -> str:
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
        'role="img" font-family="sans-serif" font-size="13" text-anchor="middle" fill="#222">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        _text(WIDTH / 2, 24, title, 'font-size="15" font-weight="bold"'),
        _text(-(TOP + BOTTOM) / 2, 20, label, 'transform="rotate(-90)"'),
    ]
    for tick in ticks:
        y = _up(tick, ticks)
        parts.append(f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="{"#ddd" if tick else "#222"}"/>')
        parts.append(_text(LEFT - 8, y + 4, form.format(tick), 'text-anchor="end"'))
    widths = [32 + 7.2 * len(name) for name in names]
    x = (WIDTH - sum(widths)) / 2
    for index, name in enumerate(names):
        parts.append(f'<rect x="{x:.1f}" y="40" width="12" height="12" fill="{_colour(index)}"/>')
        parts.append(_text(x + 17, 51, name, 'text-anchor="start"'))
        x += widths[index]
    return "\n".join([*parts, *marks, "</svg>\n"])


def _ticks(highest: float) -> list[float]:
    """Round values from zero to `highest` or just beyond."""
    highest = highest or 1.0
    unit = 10.0 ** math.floor(math.log10(highest / 6))
    step = next(unit * factor for factor in (1, 2, 5, 10) if highest / (unit * factor) <= 7)
    return [round(step * count, 12) for count in range(math.ceil(highest / step - 1e-9) + 1)]


def _up(value: float, ticks: list[float]) -> float:
    return BOTTOM - (BOTTOM - TOP) * value / ticks[-1]


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(text)}</text>'
