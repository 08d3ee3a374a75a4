"""The README's first example prints what the README says."""

import re
from pathlib import Path

README = Path(__file__).parents[2] / "README.md"


def test_the_first_example_prints_what_is_shown(capsys):
    code, printed = re.findall(r"```\w+\n(.*?)```", README.read_text(), re.DOTALL)[:2]
    exec(code, {})
    assert capsys.readouterr().out == printed
