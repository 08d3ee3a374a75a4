"""Worker processes, judged by the log of the server that they crawl."""

import signal
from contextlib import ExitStack, contextmanager

import pytest

import spiderkit
from tests.postgres.web import agent_of, fetches, make_site, start_worker, too_soon, wait_until

needs_signals = pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX signals")


@contextmanager
def workers(count, url, site, delay, lease_seconds=30):
    with ExitStack() as stack:
        started = []
        for number in range(count):
            worker = start_worker(url, site.url(""), delay, f"worker{number}", lease_seconds)
            started.append(stack.enter_context(worker))
            stack.callback(worker.kill)
        yield started


def endings(started):
    return [worker.communicate()[0].strip() for worker in started]


def agents(site):
    return {agent_of(hit) for hit in list(site.hits)}


def test_four_workers_fetch_each_page_of_200_hosts_once_and_politely(url):
    with make_site(200, 5).serve() as site, workers(4, url, site, 0.3) as started:
        assert endings(started) == ["finished"] * 4
    assert len(fetches(site)) == 1000
    assert set(fetches(site).values()) == {1}
    assert too_soon(site, 0.3) == []
    assert len(agents(site)) == 4
    with spiderkit.open(url) as pages:
        assert (len(pages), pages.pending) == (1000, 0)


@needs_signals
def test_a_kill_a_pause_and_a_restart_lose_nothing(cluster, url, sql):
    site = make_site(200, 20, latency=0.04)
    with site.serve(), workers(4, url, site, 0.2, 4) as started:
        killed, paused, *steady = started
        wait_until(lambda: len(agents(site)) == 4 and len(site.hits) > 800)
        killed.kill()
        paused.send_signal(signal.SIGSTOP)
        wait_until(lambda: sql.execute("SELECT FROM workers").rowcount <= 2)
        paused.send_signal(signal.SIGCONT)
        with cluster.stopped("immediate"):
            pass
        assert endings([paused, *steady]) == ["finished"] * 3
    counts = fetches(site)
    assert len(counts) == 4000
    assert counts.total() - 4000 < 0.02 * 4000
    with spiderkit.open(url) as pages:
        assert (sum(page.ok for page in pages), pages.pending) == (4000, 0)


@needs_signals
def test_ctrl_c_ends_a_worker_while_the_database_is_away(cluster, url, capfd):
    with make_site(1, 1000).serve() as site, workers(1, url, site, 0.05, 2) as [worker]:
        wait_until(lambda: len(site.hits) > 3)
        with cluster.stopped():
            worker.send_signal(signal.SIGINT)
            assert worker.wait(timeout=30) != 0
    assert "could not be reached for 2 s" in capfd.readouterr().err
