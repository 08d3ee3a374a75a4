"""May a request go, and when: robots.txt, pacing and the robots directives of a page."""

from spiderkit._politeness.indexing import directives
from spiderkit._politeness.polite import Polite
from spiderkit._politeness.robots import Robots

__all__ = ["Polite", "Robots", "directives"]
