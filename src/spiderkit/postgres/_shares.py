"""How many hosts a worker should have. Only hosts with work count."""

from collections.abc import Sequence
from math import ceil

MOST_HOSTS = 2_000
# Moving a host costs a request for its robots.txt, so small differences are left alone.
_LEAST_SHARE = 0.8


def hosts_to_claim(mine: int, others: Sequence[int], free: int) -> int:
    """Up to an equal share. What does not divide evenly goes to the workers that have least."""
    share = (mine + sum(others) + free) / (len(others) + 1)
    fair = ceil(share) if mine <= min(others, default=mine) else int(share)
    return max(0, min(free, min(fair, MOST_HOSTS) - mine))


def hosts_to_hand_over(mine: int, others: Sequence[int], free: int) -> int:
    """None while hosts are free, or unless another worker is well short of its share."""
    fair = (mine + sum(others)) // (len(others) + 1)
    if free or min(others, default=mine) >= _LEAST_SHARE * fair:
        return 0
    return max(0, mine - fair)
