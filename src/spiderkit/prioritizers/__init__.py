"""Ways to decide which URL is fetched next. Give one to a crawler as `prioritizer`."""

from spiderkit.prioritizers._depth import BreadthFirst, DepthFirst
from spiderkit.prioritizers._forward import ForwardLinks
from spiderkit.prioritizers._frontier_opic import FrontierOPIC
from spiderkit.prioritizers._importance import OPIC, Backlinks, PageRank
from spiderkit.prioritizers._location import Location
from spiderkit.prioritizers._pagerank import pagerank
from spiderkit.prioritizers._similarity import Similarity
from spiderkit.prioritizers._sitemap import SitemapPriority
from spiderkit.prioritizers._weighted import Weighted

__all__ = [
    "OPIC",
    "Backlinks",
    "BreadthFirst",
    "DepthFirst",
    "ForwardLinks",
    "FrontierOPIC",
    "Location",
    "PageRank",
    "Similarity",
    "SitemapPriority",
    "Weighted",
    "pagerank",
]
