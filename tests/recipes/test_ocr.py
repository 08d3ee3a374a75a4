import shutil


def test_ocr_reads_the_demo_sign(output_of, unavailable):
    if not shutil.which("tesseract"):
        unavailable("tesseract is not installed")
    assert output_of("ocr.py")[-1].endswith("/sign.png 'Closed on Mondays'")
