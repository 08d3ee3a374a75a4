"""Ways to decide which URL is fetched next."""

from spiderkit.prioritizers._depth import BreadthFirst, DepthFirst

__all__ = ["BreadthFirst", "DepthFirst"]
