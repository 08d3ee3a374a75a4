"""Usage: with_corpus_recipe.py SEEDS_FILE FOLDER. Runs the recipe without its delay."""

import runpy
import sys
from pathlib import Path

recipe = runpy.run_path(str(Path(__file__).parents[2] / "docs/recipes/markdown_corpus.py"))
seeds, folder = Path(sys.argv[1]).read_text().split(), Path(sys.argv[2])
recipe["update"](seeds, folder, folder / "corpus.db", delay=0, per_host=8, concurrency=64)
