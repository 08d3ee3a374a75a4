"""Tells a link that acts, such as one that logs out or deletes, from a link to a page.

A command is a verb with at most its object: `/posts/7/delete`, `?action=trash`, `logOut.do`. A
title has other words, or stands where titles do: `/how-to-delete`, `/wiki/Delete`, `delete.html`.
"""

import re
from urllib.parse import parse_qsl, unquote

from spiderkit._records import Link
from spiderkit._records.links import is_seed
from spiderkit._scope import action_words as known
from spiderkit._urls import path_and_query
from spiderkit._words import words

_Query = list[tuple[str, str]]

_STRONG = known.LOGOUTS | known.DELETIONS
_VERBS = _STRONG | known.CHANGES | known.NOUN_CHANGES
_MAX_COMMAND_CHARS = 60

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)")
_RECORD = re.compile(r"\d+|(?=.*\d)[0-9a-f-]{8,}", re.IGNORECASE)
_DATED = re.compile(r"/(?:19|20)\d\d/\d\d?/")
_SCRIPT = re.compile(r"\.(?:php\d?|as[hp]x?|jspa?|do|action|cgi|pl|cfm|jsf)$", re.IGNORECASE)
_FILE = re.compile(r"\.[a-z][a-z0-9]{0,4}$", re.IGNORECASE)
_HTML_OR_JSON = re.compile(r"\.(?:[sx]?html?|json)$", re.IGNORECASE)
# Not the tokens that turn an API's pages or sign a download.
_TOKEN_NAME = re.compile(
    r"""nonce|csrf|xsrf|sess_?key|sesc|form_?(?:key|hash)|logout_?(?:hash|key)|my_post_key|sectok
      |(?:authenticity|verification|security|action|form|atl|confirm(?:ation)?|unsubscribe|^)_token
      |(?:verification|security|action|form|link)token|^(?:jenkins-)?crumb$
    """,
    re.IGNORECASE | re.VERBOSE,
)
_JOOMLA_TOKEN = re.compile(r"[0-9a-f]{32}=1")
_PAGING = re.compile(r"page|limit|cursor|offset|expires", re.IGNORECASE)


def acts(link: Link) -> bool:
    """Whether requesting this link is likely to change something for whoever is logged in."""
    if _is_asked_for(link):
        return False
    if link.request is not None and link.request.method == "DELETE":
        return True
    path, query = _split(link.url)
    return _has_command(path, query) or _has_token(link, path, query) or _says_so(link, path, query)


def acts_for_anyone(link: Link) -> bool:
    """A token with a command to delete or log out shows a session, however it came about."""
    if "?" not in link.url or not _TOKEN_NAME.search(link.url) or _is_asked_for(link):
        return False
    path, query = _split(link.url)
    return _has_token(link, path, query) and _has_command(path, query)


def _is_asked_for(link: Link) -> bool:
    """It is a seed, or the next hop of a command that was let through."""
    if link.kind == "redirect" and link.source:
        return is_seed(link) and _has_command(*_split(link.source))
    return link.kind == "seed"


def _split(url: str) -> tuple[str, _Query]:
    path, _, query = path_and_query(url).partition("?")
    return unquote(path), parse_qsl(query.replace(";", "&"), keep_blank_values=True)


def _words(text: str) -> list[str]:
    if len(text) > _MAX_COMMAND_CHARS:
        return []
    return words(_CAMEL_CASE.sub(" ", text), whole_runs=True)


def _verb(text: str, *, any_object: bool = False) -> str | None:
    """The verb, if the text is a command. With `any_object`, two other words may be beside it."""
    parts = _words(text)
    found = [
        verb
        for start in range(len(parts))
        for end in range(start + 1, min(start + 4, len(parts)) + 1)
        if (verb := "".join(parts[start:end])) in _VERBS
        and sum(map(_is_other, parts[:start] + parts[end:])) <= 2 * any_object
    ]
    if not found and len(parts) == 1:  # as in `deleteuser`
        word = parts[0]
        found = [
            verb
            for cut in range(2, len(word))
            for verb, rest in ((word[:cut], word[cut:]), (word[cut:], word[:cut]))
            if (verb in _STRONG or verb == "del") and rest in known.OBJECTS
        ]
    return max(found, key=lambda verb: (verb in _STRONG, verb in known.CHANGES), default=None)


def _is_other(word: str) -> bool:
    return word not in known.OBJECTS and not word.isdigit()


def _names_record(query: _Query) -> bool:
    return any(
        name.lower().endswith("id") or (_RECORD.fullmatch(value) and not _PAGING.search(name))
        for name, value in query
    )


def _has_command(path: str, query: _Query) -> bool:
    has_record = _names_record(query)
    return _path_commands(path, has_record) or any(
        _parameter_commands(name, value, has_record) for name, value in query
    )


def _path_commands(path: str, has_record: bool) -> bool:
    segments = [each.partition(";")[0] for each in path.split("/") if each]
    is_dated = bool(_DATED.search(path))
    is_record = [False, *(not is_dated and bool(_RECORD.fullmatch(s)) for s in segments), False]
    is_page = bool(_HTML_OR_JSON.search(path))
    in_manual = is_title = False
    for at, segment in enumerate(segments):
        name, is_script = _SCRIPT.subn("", _HTML_OR_JSON.sub("", segment))
        is_last = at == len(segments) - 1
        follows_record = is_record[at] and not is_page
        takes_record = is_record[at + 2] or (has_record and is_last)
        any_object = bool(is_script) or (takes_record and not is_title and not is_page)
        verb = None if is_last and _FILE.search(name) else _verb(name, any_object=any_object)
        if verb is None:
            is_command = _is_special_page(segment)
        elif verb in known.NOUN_CHANGES:
            is_command = follows_record and is_last
        elif takes_record or follows_record:
            is_command = True
        elif in_manual or is_title or is_dated:
            is_command = False
        else:  # A milder verb must say what it changes, as in `cancel-subscription`.
            says_enough = verb in known.DELETIONS or len(_words(name)) > 1
            is_command = verb in known.LOGOUTS or (says_enough and not is_page)
        if is_command:
            return True
        is_title = name.lower() in known.TITLED
        in_manual = in_manual or name.lower() in known.MANUALS
    return False


def _is_special_page(title: str) -> bool:
    """A wiki's own page for logging out, such as `Special:UserLogout`."""
    return ":" in title and "".join(_words(title.partition(":")[2])) == "userlogout"


def _parameter_commands(name: str, value: str, has_record: bool) -> bool:
    key = "".join(_words(name))
    if key in known.COMMAND_PARAMETERS or _words(name)[-1:] == ["action"]:
        return _verb(value, any_object=True) is not None
    if key in known.ROUTE_PARAMETERS:
        return _path_commands("/" + value, has_record)
    if key == "title":
        return _is_special_page(value)
    verb = _verb(name)
    if verb is None or value.lower() in ("0", "false", "no"):
        return False
    return verb in _STRONG or (verb in known.CHANGES and bool(_RECORD.fullmatch(value)))


def _has_token(link: Link, path: str, query: _Query) -> bool:
    # Logins, searches and a page's own scripts carry tokens too.
    if link.asset or link.request or link.kind == "form" or is_seed(link):
        return False
    may_be_other = (
        link.kind == "redirect"
        or "next" in link.rel
        or (link.source and _split(link.source)[0] == path)
        or any(_PAGING.search(name) for name, _ in query)
        or (_FILE.search(path) and not _SCRIPT.search(path))
    )
    return any(
        (value and _TOKEN_NAME.search(name))
        or _JOOMLA_TOKEN.fullmatch(f"{name}={value}")
        or (name.lower() == "token" and len(value) >= 8 and not may_be_other)
        for name, value in query
    )


def _says_so(link: Link, path: str, query: _Query) -> bool:
    """The link's text is a command, and its URL is neither a title nor a file."""
    verb = _verb(link.text)
    if verb not in _STRONG or link.url == link.source or (path == "/" and not query):
        return False
    segments = path.lower().split("/")
    if known.MANUALS.intersection(segments) or (_FILE.search(path) and not _SCRIPT.search(path)):
        return False
    # If the URL has the verb, it has already been found to be a title.
    return verb not in "".join(words(unquote(path_and_query(link.url))))
