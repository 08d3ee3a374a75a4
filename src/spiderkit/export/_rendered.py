"""A rendered page without its scripts, which would run again and wipe or double what they made."""

import re

from attrs import evolve

from spiderkit import Page

_REST_OF_TAG = r"""(?:[^>"']++|"[^"]*+"|'[^']*+'|["'])*+>?"""
# Every tag is matched, so that nothing inside an attribute, a comment or a style is taken for one.
_TOKEN = re.compile(
    rf"""<!--.*?(?:-->|\Z)
      | (?P<raw><(?P<name>script|style)(?=[\s/>]){_REST_OF_TAG}).*?(?:</(?P=name)\s*>|\Z)
      | <[a-z]{_REST_OF_TAG}""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_DATA = re.compile(r"""\stype=["']?[\w/+-]*json""", re.IGNORECASE)
# The site's own policy would refuse the styles of a file: URL.
_UNWANTED = re.compile(
    r"""<link\s.*\b(?:rel=["']?modulepreload|as=["']?(?:script|fetch))\b
      | <meta\s.*\bhttp-equiv=["']?content-security-policy""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_HEAD = re.compile(r"<head[\s>]", re.IGNORECASE)
_NO_HANDLERS = """<meta http-equiv="Content-Security-Policy" content="script-src 'none'">"""


def without_scripts(page: Page) -> Page:
    rendered = page.response.rendered
    if rendered is None:
        return page
    return evolve(page, response=evolve(page.response, rendered=_TOKEN.sub(_replace, rendered)))


def _replace(token: re.Match[str]) -> str:
    if (token["name"] or "").lower() == "script":
        return token[0] if _DATA.search(token["raw"]) else ""
    if _HEAD.match(token[0]):
        return token[0] + _NO_HANDLERS
    return "" if _UNWANTED.match(token[0]) else token[0]
