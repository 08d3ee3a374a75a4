import shutil
import subprocess
import sys
from pathlib import Path

RECIPE = Path(__file__).parents[2] / "docs" / "recipes" / "ocr.py"


def test_ocr_reads_the_demo_sign(tmp_path, unavailable):
    if not shutil.which("tesseract"):
        unavailable("tesseract is not installed")
    run = subprocess.run([sys.executable, RECIPE], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.endswith("/sign.png 'Closed on Mondays'\n")
