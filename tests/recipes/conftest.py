import pytest

from tests.recipes.running import run_recipe


@pytest.fixture
def output_of(tmp_path):
    """Runs a recipe in an empty folder, and gives the lines that it printed."""

    def output_of(name, *arguments, status=0):
        done = run_recipe(name, *arguments, folder=tmp_path)
        assert (done.returncode, done.stderr) == (status, "")
        return done.stdout.splitlines()

    return output_of
