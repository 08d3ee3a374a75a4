import importlib.util
import uuid

import pytest

from tests.postgres.cluster import find_programs, running_cluster


@pytest.fixture(scope="session")
def cluster(unavailable):
    if importlib.util.find_spec("psycopg") is None:
        unavailable("psycopg is not installed")
    programs = find_programs()
    if programs is None:
        unavailable("PostgreSQL's initdb is not installed")
    with running_cluster(programs, fsync="off", deadlock_timeout="200ms") as cluster:
        yield cluster
        assert "deadlock detected" not in cluster.log


@pytest.fixture
def name():
    return uuid.uuid4().hex


@pytest.fixture
def url(cluster, name):
    """The address of a crawl that does not exist yet."""
    return f"{cluster.url}?crawl={name}"


@pytest.fixture
def sql(cluster, name):
    """A connection on which the tables of that crawl need no prefix."""
    import psycopg

    options = f"-c search_path=spiderkit_{name}"
    with psycopg.connect(cluster.url, autocommit=True, options=options) as connection:
        yield connection
