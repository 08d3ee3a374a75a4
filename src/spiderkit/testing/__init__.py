"""Tools for testing a crawler or one of its parts, without the web and without waiting."""

from spiderkit.testing._clock import VirtualClock
from spiderkit.testing._contracts_frontier import FrontierContract
from spiderkit.testing._contracts_store import StoreContract
from spiderkit.testing._site import Hit, Reply, Site

__all__ = ["FrontierContract", "Hit", "Reply", "Site", "StoreContract", "VirtualClock"]
