"""A refresh in which only the loop follows links.

The frontier's own refresh would fetch every known URL at once, with the `data` of its last link.
This one starts from the seeds, and each URL is queued again, with new data, when it is followed.
"""

from spiderkit._crawler.batch import FrontierBatch
from spiderkit._crawler.enqueue.dropped import DroppedRequests
from spiderkit._crawler.enqueue.links import is_forced
from spiderkit._records import Done, Entry

_ENTRIES_PER_COMMIT = 1_000


async def drop_waiting(batch: FrontierBatch, dropped: DroppedRequests) -> None:
    """End what earlier runs left waiting, which would keep its old link if it were followed."""
    while entries := (await batch.lease(_ENTRIES_PER_COMMIT)).entries:
        for entry in entries:
            dropped.drop(entry.link, "left_over")
            batch.finish(Done(entry=entry))
        await batch.commit()


def is_refreshed(entry: Entry, began_at: float) -> bool:
    """Whether this refresh has visited the entry already, perhaps in another run or worker."""
    last = entry.last
    if last is None or last.at <= began_at or (last.failed_runs and not last.given_up):
        return False
    return not (is_forced(entry) or entry.key in entry.chain)
