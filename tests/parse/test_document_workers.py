import asyncio
import subprocess
import sys

import pytest

from spiderkit import DocumentParser, MissingExtra, UsageError
from tests.parse.document_files import arguments, docx, pdf, slow_pdf

pytestmark = pytest.mark.anyio


@pytest.fixture
def workers(monkeypatch):
    """The processes that the test has started."""
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    yield started
    assert all(worker.returncode is not None for worker in started)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def test_workers_start_on_demand_and_are_reused(workers):
    async with DocumentParser(workers=2) as parser:
        assert workers == []
        texts = [f"Tea {n}" for n in range(6)]
        documents = await asyncio.gather(*(parser.parse(*arguments(pdf(text))) for text in texts))
        assert [document.text for document in documents] == texts
        assert 1 <= len(workers) <= 2


async def test_it_works_unentered_and_then_on_another_loop(workers):
    parser = DocumentParser()

    async def entered():
        async with parser:
            return await parser.parse(*arguments(pdf()))

    assert (await parser.parse(*arguments(pdf()))).text == "Green tea"
    assert workers[0].returncode is not None
    assert (await asyncio.to_thread(asyncio.run, entered())).text == "Green tea"


async def test_max_size(workers):
    document = await DocumentParser(max_size=100).parse(*arguments(pdf()))
    assert document.error.kind == "too_large"
    assert "max_size" in document.error.message
    assert workers == []


async def test_timeout(workers):
    async with DocumentParser(timeout=0.2) as parser:
        assert (await parser.parse(*arguments(slow_pdf()))).error.kind == "too_slow"
        assert workers[0].returncode is not None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
async def test_max_memory(workers):
    greedy = docx("".join(f'<w:p a="{n}"/>' for n in range(800_000)))
    async with DocumentParser(max_memory=200 * 2**20) as parser:
        assert (await parser.parse(*arguments(greedy))).error.kind == "out_of_memory"
        assert (await parser.parse(*arguments(pdf()))).text == "Green tea"


async def test_dead_workers_are_replaced(workers):
    async with DocumentParser(workers=1) as parser:
        reading = asyncio.create_task(parser.parse(*arguments(slow_pdf())))
        await until(lambda: workers)
        await asyncio.sleep(0.2)
        workers[0].kill()
        assert (await reading).error.kind == "crashed"
        assert (await parser.parse(*arguments(pdf()))).text == "Green tea"
        workers[1].kill()
        workers[1].wait()
        assert (await parser.parse(*arguments(pdf()))).text == "Green tea"


async def test_cancelling_kills_the_work(workers):
    async with DocumentParser(workers=1, timeout=600) as parser:
        await parser.parse(*arguments(pdf()))
        slow = arguments(slow_pdf())
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(asyncio.gather(parser.parse(*slow), parser.parse(*slow)), 0.3)
        assert (await parser.parse(*arguments(pdf()))).text == "Green tea"


async def test_an_application_without_an_interpreter_is_told(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert "sys.executable" in (await DocumentParser().parse(*arguments(pdf()))).error.message


def test_a_script_needs_no_main_guard_and_loads_no_library(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf())
    (tmp_path / "script.py").write_text(
        "import pathlib, sys, spiderkit\n"
        "body = pathlib.Path('a.pdf').read_bytes()\n"
        "print(spiderkit.parse(body, url='http://a.test/', content_type='application/pdf').text)\n"
        "print('pypdf' in sys.modules)\n"
    )
    run = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.stdout, run.stderr) == ("Green tea\nFalse\n", "")


@pytest.mark.parametrize(
    "option",
    [{"timeout": 0}, {"timeout": "1"}, {"max_memory": 512}, {"max_size": 0}, {"workers": 0}],
)
def test_bad_options(option):
    with pytest.raises(UsageError, match=next(iter(option))):
        DocumentParser(**option)


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sharepoint2text", None)
    with pytest.raises(MissingExtra, match="documents"):
        DocumentParser()
