import runpy

from tests.recipes.running import RECIPES

TestApiParser = runpy.run_path(str(RECIPES / "own_parser.py"))["TestApiParser"]


def test_own_parser(output_of):
    results = sorted(line.split()[1] for line in output_of("own_parser.py"))
    assert results == ["Milk", "Shop", "Tea", "bad_record:"]
