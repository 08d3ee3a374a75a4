"""Imports point only downward, and the top layer uses nothing but the public API."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import spiderkit

ROOT = Path(spiderkit.__file__).parent
LAYERS = [
    "_version _errors _options _clock _records _protocols _hooks _wrappers _tree _select"
    " _parse _html_rules"
    " _urls _words _dedupe _files _file_names _models _scope _explain _log _app_shell _zlib"
    " _subresponses",
    "_frontier _politeness _fetch _cache _store prioritizers revisit",
    "_sqlite postgres",
    "_crawler",
    "audit export fetchers forms browser testing",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
TOP = len(LAYERS) - 1
# Splitting words and replacing a file are not worth public names.
SHARED_WITH_TOP = {("export", "_files"), ("audit", "_files"), ("forms", "_words")}
# These fetchers are built-in parts, which share the crawler's rules.
SHARED_WITH_TOP |= {("fetchers", name) for name in ("_log", "_politeness", "_records", "_urls")}
SHARED_WITH_TOP |= {("fetchers", "_cache")}  # which the crawler knows too
SHARED_WITH_TOP |= {("fetchers", name) for name in ("_fetch", "_files", "_options", "_protocols")}
SHARED_WITH_TOP |= {("fetchers", "_file_names"), ("export", "_file_names")}
SHARED_WITH_TOP |= {(name, "_subresponses") for name in ("audit", "browser", "export")}
SHARED_WITH_TOP |= {(name, "_urls") for name in ("audit", "browser", "export")}  # hash routes
SHARED_WITH_TOP |= {("export", "_records")}  # an archive reads the provenance of a response
# The audit reads markup that the parser leaves out, and writes CSV as exports do.
SHARED_WITH_TOP |= {("audit", name) for name in ("_app_shell", "_parse", "_words", "export")}
MODULES = sorted(path for path in ROOT.rglob("*.py") if path != ROOT / "__init__.py")


def imports(node):
    """What is imported at run time, as dotted names split up."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name.split(".") for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0, "imports are absolute"
        yield from ([*node.module.split("."), alias.name] for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports(child)


@pytest.mark.parametrize("package", LEVEL)
def test_imports_follow_the_layers(package):
    paths = [p for p in MODULES if p.relative_to(ROOT).parts[0].removesuffix(".py") == package]
    assert paths
    for path in paths:
        for top, *names in imports(ast.parse(path.read_text(encoding="utf-8"))):
            if top != "spiderkit" or names[:1] == [package]:
                continue
            where = f"{path.relative_to(ROOT)} imports {'.'.join(names)}"
            if LEVEL[package] == TOP and (package, *names[:1]) not in SHARED_WITH_TOP:
                assert not any(name[0] == "_" and name[-1] != "_" for name in names), where
            else:
                assert names and LEVEL.get(names[0], TOP) <= LEVEL[package], where


def test_every_module_is_in_a_layer():
    assert {path.relative_to(ROOT).parts[0].removesuffix(".py") for path in MODULES} == set(LEVEL)


def test_importing_loads_no_optional_or_heavy_library():
    public = ", ".join(f"spiderkit.{name}" for name in LEVEL if not name.startswith("_"))
    script = f"import sys, spiderkit; from spiderkit import *; {public}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    heavy = "cssselect cssselect2 turbohtml"
    heavy += " html5lib httpx playwright psycopg pypdf sharepoint2text tqdm warcio"
    heavy += " publicsuffixlist"
    assert loaded & set(heavy.split()) == set()
