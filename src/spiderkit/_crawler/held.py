"""How many of the frontier's deferred entries `content_only` holds, whichever worker holds them.

Each `resume` lets them all wait again, and so begins a new round of counting. The notes are:

    held           the name of the round
    held <host>    the name of a round, and the host's count in it
"""

import os
from collections.abc import Mapping


class HeldCount:
    """Owns the latest count of each host."""

    def __init__(self, notes: Mapping[str, str]) -> None:
        self.round = ""
        self._counts: dict[str, tuple[str, int]] = {}
        self.learn(notes)

    @property
    def total(self) -> int:
        return sum(count for name, count in self._counts.values() if name == self.round)

    def learn(self, notes: Mapping[str, str]) -> None:
        self.round = notes.get("held", self.round)
        for name, value in notes.items():
            if name.startswith("held "):
                its_round, _, count = value.partition(" ")
                self._counts[name] = its_round, int(count)

    def reset(self) -> dict[str, str]:
        """Returns the notes to write."""
        self.round = os.urandom(16).hex()
        return {"held": self.round}

    def add(self, host: str) -> tuple[str, str]:
        """Returns the note to write."""
        name = f"held {host}"
        its_round, count = self._counts.get(name, ("", 0))
        count = count + 1 if its_round == self.round else 1
        self._counts[name] = self.round, count
        return name, f"{self.round} {count}"
