"""Whether and when a request may be sent: robots.txt, pacing and a page's robots directives."""

from spiderkit._politeness.indexing import directives
from spiderkit._politeness.polite import Polite
from spiderkit._politeness.robots import Robots

__all__ = ["Polite", "Robots", "directives"]
