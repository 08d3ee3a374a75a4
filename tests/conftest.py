import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def public_data():
    """The folder of public test suites, which are not part of the project."""
    folder = os.environ.get("SPIDERKIT_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SPIDERKIT_TEST_DATA does not name a folder of public test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def unavailable():
    """Skips a test that lacks a program, except in CI, which must have installed it."""

    def skip_or_fail(reason):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return skip_or_fail


@pytest.fixture(scope="session")
def chromium_program(unavailable):
    """The headless shell if there is one, which is the lighter."""
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return program or unavailable("Chromium is not installed")


@pytest.fixture(scope="session")
def debian_site(unavailable):
    """Gives the folder of a Debian documentation package's HTML."""
    folders = {
        "python3.11-doc": "/usr/share/doc/python3.11/html",
        "postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
        "sqlite3-doc": "/usr/share/doc/sqlite3",
        "git-doc": "/usr/share/doc/git-doc",
    }

    def folder_of(package):
        folder = Path(folders[package])
        if not any(folder.glob("*.html")):
            unavailable(f"Debian's {package} is not installed")
        return folder

    return folder_of
