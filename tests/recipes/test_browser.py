import pytest

from tests.recipes.running import run_recipe

pytest.importorskip("playwright")


@pytest.fixture
def output_of(tmp_path, unavailable):
    def run(name):
        result = run_recipe(name, folder=tmp_path)
        if "no Chromium was found" in result.stderr:
            unavailable("Chromium is not installed")
        assert result.stderr == ""
        return sorted(line.strip() for line in result.stdout.splitlines())

    return run


def test_single_page_app(output_of):
    assert output_of("single_page_app.py") == ["200 Green tea", "200 Oolong", "200 Teas"]


def test_cloaking(output_of):
    assert output_of("cloaking.py") == [
        "/: fine, a browser lacks 0% of the words",
        "/script: suspect, a browser lacks 100% of the words",
        "/server: suspect, a browser lacks 100% of the words",
    ]
