"""Pages that say "not found" under a status that says otherwise."""

import re

from spiderkit import Page

_MAX_TEXT = 1500  # characters: a longer page is about the error, and is not one
_MAX_BARE_TEXT = 300  # in so short a page, the text counts as much as a heading

_THING = r"(?:page|file|document|article|post|product|item|content|resource|url)"
_PHRASES = rf"""
    (?:(?:the|this|that)\ )?(?:requested\ )?{_THING}\ (?:you\ [\w' ]{{1,40}}?\ )?
      (?:(?:was\ |is\ )?not\ found|(?:could\ ?n[o']t|can\ ?not|can't)\ be\ found
        |does\ ?n[o']t\ exist|no\ longer\ exists|(?:is\ )?no\ longer\ available)
      (?:\ on\ this\ (?:server|site|website))?
    |we\ (?:could\ ?n[o']t|can\ ?not|can't)\ find\ (?:the|this|that)\ {_THING}[\w' ]{{0,40}}
    |not\ found|no\ such\ {_THING}
    |(?:die\ )?(?:seite\ )?(?:wurde\ )?nicht\ gefunden|page\ (?:introuvable|non\ trouvée)
    |p[áa]gina\ (?:no\ encontrada|não\ encontrada|non\ trovata|niet\ gevonden)
    |nie\ znaleziono\ strony|strona\ nie\ została\ znaleziona|stránka\ nenalezena
    |sidan\ (?:hittades\ inte|kunde\ inte\ hittas)|sayfa\ bulunamadı|halaman\ tidak\ ditemukan
    |страница\ не\ найдена|сторінку\ не\ знайдено|الصفحة\ غير\ موجودة
    |(?:お探しの)?ページ[がは]見つかりません(?:でした)?|页面(?:不存在|未找到)|找不到(?:页面|網頁|頁面)
    |페이지를\ 찾을\ 수\ 없습니다
"""
_ERROR = r"(?:http|error|erreur|erro|errore|fehler|ошибка)"
_CODE = rf"(?:{_ERROR}\ ){{0,2}}(?:404|410)(?:\ {_ERROR})?"
_NOT_FOUND = re.compile(
    rf"(?:(?:sorry|oops|error),?\ )?(?:but\ )?(?:{_CODE},?\ )?(?:{_PHRASES})(?:\ {_CODE})?",
    re.VERBOSE,
)
_BARE_CODE = re.compile(rf"{_ERROR} 404|404 {_ERROR}")
_SEPARATOR = re.compile(r"[\n|:.!()\[\]·•»–—。]| - ")


def soft_404_sign(page: Page) -> str | None:
    """What gives the page away. A phrase counts only as a whole sentence or part of a title."""
    text = page.main_text
    if len(text) > _MAX_TEXT:
        return None
    h1s = [heading.text for heading in page.headings if heading.level == 1]
    places = [page.title or "", *h1s, text if len(text) <= _MAX_BARE_TEXT else ""]
    for part in _SEPARATOR.split("\n".join(places)):
        phrase = " ".join(part.lower().replace("’", "'").split())
        if _NOT_FOUND.fullmatch(phrase) or _BARE_CODE.fullmatch(phrase):
            return f"says “{part.strip()}”"
    # The number alone is as often a house, a product or a ticket.
    if "404" in h1s and len(text) <= _MAX_BARE_TEXT and "404" not in page.url.rpartition("/")[2]:
        return "says “404”"
    is_bare = page.html is not None and not page.text.strip() and not page.links
    if is_bare and not re.search(r"<(?:script|svg|img|canvas|input)", page.html or "", re.I):
        return "is empty"
    return None
