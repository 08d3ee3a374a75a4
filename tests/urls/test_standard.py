"""The web-platform-tests suites for the WHATWG URL Standard."""

import json
import re

import idna
import pytest

from spiderkit import InvalidURL, normalize_url


def cases_in(path):
    return [case for case in json.loads(path.read_bytes()) if isinstance(case, dict)]


def outcome(url, base=None):
    try:
        return normalize_url(url, base)
    except InvalidURL:
        return None


def test_every_url_case(public_data):
    """The http(s) cases give the standard's answer, and all others are refused."""
    cases = cases_in(public_data / "url/urltestdata.json")
    expected = [
        case["href"].partition("#")[0] if case.get("protocol") in ("http:", "https:") else None
        for case in cases
    ]
    wrong = [
        (case["input"], case["base"], found, right)
        for case, right in zip(cases, expected, strict=True)
        if (found := outcome(case["input"], case["base"])) != right
    ]
    assert wrong == []
    assert sum(right is not None for right in expected) >= 247


def test_every_international_host_case(public_data):
    if tuple(map(int, re.findall(r"\d+", idna.__version__)[:2])) < (3, 11):
        pytest.skip("this idna has the tables of an older Unicode than the suite")
    cases = cases_in(public_data / "url/toascii.json")
    found = {case["input"]: outcome(f"https://{case['input']}/x") for case in cases}
    assert found == {
        case["input"]: case["output"] and f"https://{case['output']}/x" for case in cases
    }
