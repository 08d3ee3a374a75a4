"""A run's figures as text for a person."""

from __future__ import annotations

from collections import Counter
from datetime import timedelta
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spiderkit._crawler.stats import Stats

_LISTED = 12
_ENDINGS = {
    None: "Running for",
    "finished": "Finished in",
    "stopped": "Stopped after",
    "error": "Stopped by an error after",
}


def summary_lines(stats: Stats) -> list[str]:
    """A headline, then a line for each thing that there is to tell."""
    if stats.stop_reason is None and not stats.elapsed and not stats.pages:
        return ["Not started."]
    ending = _ENDINGS.get(stats.stop_reason, f"Stopped at {stats.stop_reason} after")
    retried = f", {stats.retries:,} retried" if stats.retries else ""
    lines = [
        f"{ending} {_duration(stats.elapsed)}: {counted(stats.pages, 'page')} "
        f"({stats.ok:,} ok, {_size(stats.bytes)}) from {counted(stats.requests, 'request')}"
        f"{retried}."
    ]
    tables: dict[str, Counter[Any]] = {
        "Statuses": stats.statuses,
        "Errors": stats.errors,
        "Skipped": stats.skipped,
        "Given up, by host": stats.given_up,
    }
    for title, counts in tables.items():
        if counts:
            each = ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(_LISTED))
            more = f" and {len(counts) - _LISTED:,} more" if len(counts) > _LISTED else ""
            lines.append(f"{title}: {each}{more}.")
    if stats.pending:
        left = counted(stats.pending, "URL")
        lines.append(f"Left for a later run: {left}." if stats.stop_reason else f"To go: {left}.")
    if stats.stop_reason == "finished" and not stats.complete:
        lines.append("The crawl is incomplete.")
    elif stats.complete and not stats.pages:
        lines.append("There was nothing new to fetch.")
    if stats.ended_at_seeds:
        lines.append(f"It got no further than its seeds: {stats.ended_at_seeds}.")
    return lines


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else str(timedelta(seconds=round(seconds)))


def _size(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return counted(size, "byte")
