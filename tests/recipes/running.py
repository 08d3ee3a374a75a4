import subprocess
import sys
from pathlib import Path

RECIPES = Path(__file__).parents[2] / "docs" / "recipes"


def run_recipe(name, *arguments, folder):
    command = [sys.executable, "-X", "utf8", "-W", "error", RECIPES / name, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
