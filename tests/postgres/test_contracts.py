import pytest

from spiderkit.postgres import PostgresState
from spiderkit.testing import FrontierContract, StoreContract


class TestPostgresState(FrontierContract, StoreContract):
    @pytest.fixture(autouse=True)
    def _address(self, url):
        self.url = url

    def make_frontier(self):
        return PostgresState(self.url)

    make_store = make_frontier
