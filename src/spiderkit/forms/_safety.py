"""Tells a search form from one that must not be sent.

Refusing a search costs some pages; sending anything else may cost someone else more. So one sign
of harm refuses a form, and a POST must also say that it is a search. The words are stems, for the
languages that most of the web is written in.
"""

from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from spiderkit.forms._fields import (
    BUTTON_TYPES,
    SUBMIT_TYPES,
    TEXT_TYPES,
    TICKED_TYPES,
    Field,
    FormElement,
)
from spiderkit.forms._matching import any_of, plain

SEARCH = any_of("""
    (?<!re)search srch <find look_up <filt(?:er|r) keyword <query> <browse>
    <such(?:e|en)?> suchbegriff suchwort <finden recherch cherch trouver busca busqu pesquis procur
    <cerca ricerca <trova zoek szuka hled hľad keres <sök <søg(?:>|e|ning) <haku> <hae> <ara> arama
    caut <cari> tim_kiem поиск найти искать пошук знайти търс αναζητ 搜 查询 查詢 查找 検索
    검색 بحث جستجو חיפוש חפש ค้นหา खोज
""")
QUERY_NAME = any_of("^(?:q|s|k|kw|qs|qt|wd|key|terms?|words?|text|phrase|what)$")

_DESTRUCTIVE = """
    delet <remove destroy <erase <purge <trash <discard unsubscri lösch entfern supprim elimin
    borrar excluir cancella verwijder <usuń удал 删除 刪除 削除 삭제
"""
_DESTROYS = any_of(_DESTRUCTIVE)
# What a button or an address says that it does.
_ACTS = any_of(
    _DESTRUCTIVE
    + """
    <log_(?:in|on|out|off) login logon <sign_(?:in|on|up|out) signin signup <auth(?:enticat\\w*)?>
    regist(?:er|ration|r[aoi]) <join> <enrol <create> <activate forgot recover <remind passw
    subscri newsletter mailing_list list_manage mailverify <opt_(?:in|out)> <notify
    <contact> kontakt contacto contatt contato feedback <comments?> <reply <enquir <inquir
    <cart> <basket <bag> add_to addto <add> <buy> check_out purchase <pay(?:ment|pal)?> donat
    order_now place_order wish_list upload <vote <poll> <publish <save> <edit>(?!\\s[a-z]) <alert>
    anmeld einlogg abonn warenkorb kaufen bestellen speichern inscri connexion connecter panier
    acheter commander enregistrer suscri iniciar_sesi <entrar carrito carrinho comprar guardar
    <salva> iscri accedi carrello acquista winkelwagen aanmeld zaloguj koszyk
    войти <вход регистр подпис корзин купить заказать оплат сохран восстанов
    登录 登入 注册 註冊 订阅 購入 购物车 保存 ログイン 登録 カート 로그인 가입
"""
)
# These end a message or an edit, but now and then a search too.
_SENDS = any_of("""
    <send <edit> <update <apply_now <confirm <cancel <request <post> <order> <book> <reserve
    senden envoyer enviar <invia wyślij отправ 发送 送信
""")
# What a field asks for.
_PERSONAL = any_of("""
    e_mail <mail> courriel correo почт <мейл 邮箱 メール 이메일
    passw <pwd?> <pass> <pin> kennwort mot_de_passe contraseña <senha hasło парол 密码 パスワード
    captcha security_code verification card_number <cvv> <iban> coupon voucher promo_code
    <qty> quantit <menge> <anzahl> cantidad количеств
""")
# What some searches ask for too: a directory is searched by name.
_IDENTIFYING = any_of("""
    <user <login <account benutzer usuario identifiant логин 用户名 <nick
    phone <mobile> <tel> telefon телефон <message <comment nachricht mensaje сообщени
    your_name <amount
""")
_HIDDEN_ORDER = any_of("<cart> add_to basket <qty> quantity product_id <sku> recipient")
_DISPATCHERS = any_of(r"<(?:method|action|act|do|cmd|command|op|task|mode|route)(?:_\d)?$")
_COMMAND = any_of("^(?:delete|remove|erase|purge)(?:_(?:all|selected))?$")
_CLEARS = any_of("<clear <reset")
_FORM_NAMES = ("id", "name", "class", "role", "aria-label")
_NEVER_IN_A_SEARCH = frozenset({"password", "file", "email"})


def is_search(form: FormElement) -> bool:
    shown = [each for each in form.fields if each.type != "hidden"]
    inputs = [each for each in shown if each.type not in BUTTON_TYPES]
    if not any(each.name and not each.disabled for each in inputs):
        return False
    if any(each.type in _NEVER_IN_A_SEARCH for each in inputs):
        return False
    typed = [each for each in inputs if each.type not in {*TICKED_TYPES, "select"}]
    if any(each.type == "textarea" and not is_keyword_box(each) for each in typed):
        return False

    button = search_button(form)
    buttons = [button] if button else [each for each in shown if each.type == "button"]
    captions = _joined(each.label for each in buttons)
    address = _address(form, button)
    identity = _joined(form.attributes.get(name, "") for name in _FORM_NAMES)
    deeds = [captions, address, identity, _commands(form), *map(_names, buttons)]
    if any(map(_ACTS.search, deeds)) or any(map(_asks_too_much, inputs)):
        return False
    if any(map(_offers_to_act, shown)):
        return False

    said = [captions, address, identity, *map(_names, buttons), *map(_about, typed)]
    if any(map(SEARCH.search, said)):
        # A search that only its address or class vouches for is not enough against these.
        return bool(SEARCH.search(captions)) or not _has_doubts(form, typed, captions, sure=True)
    if _has_doubts(form, typed, captions, sure=False):
        return False
    if any(map(is_keyword_box, typed)) and len(typed) == 1:
        return form.method == "GET" or typed[0].name.lower() in ("q", "kw")
    # GET is safe by definition, but a form with neither method nor action is left to a script.
    meant = "method" in form.attributes or len(form.attributes.get("action", "")) > 1
    chooses = any(each.type == "select" for each in inputs)
    return form.method == "GET" and (meant or button is not None) and bool(typed or chooses)


def only_turns_pages(form: FormElement, search: FormElement) -> bool:
    """A form on a result page asks for nothing that the search did not, and gives no command."""
    known = {each.name for each in search.fields}
    shown = [each for each in form.fields if each.type != "hidden"]
    return (
        all(each.type in BUTTON_TYPES or each.name in known for each in shown)
        and not any(map(_offers_to_act, shown))
        and not _ACTS.search(f"{_commands(form)} | {_address(form, None)}")
    )


def search_button(form: FormElement) -> Field | None:
    """The button to press: the one that says that it searches, or else the first."""
    buttons = [each for each in form.fields if each.type in SUBMIT_TYPES and not each.disabled]
    for each in buttons:
        label = plain(each.label)
        if SEARCH.search(label) and not any(p.search(label) for p in (_ACTS, _SENDS, _CLEARS)):
            return each
    return buttons[0] if buttons else None


def is_keyword_box(field: Field) -> bool:
    """It takes any words, rather than the value of one property."""
    if field.type not in {*TEXT_TYPES, "textarea"}:
        return False
    said = SEARCH.search(plain(field.name)) or QUERY_NAME.search(plain(field.name))
    if field.type == "textarea":
        return bool(said) and plain(field.name) in ("q", "search")
    return bool(said or field.type == "search" or SEARCH.search(_about(field)))


def _asks_too_much(field: Field) -> bool:
    if field.type in TICKED_TYPES:
        return bool(_ACTS.search(plain(field.name))) and not SEARCH.search(plain(field.name))
    about = plain(field.name) if field.type == "select" else _about(field)
    return bool(_PERSONAL.search(about)) or "@" in field.value + _hint(field)


def _offers_to_act(field: Field) -> bool:
    """As in a list with a search box, a "bulk action" menu and a Delete button in one form."""
    if field.type in BUTTON_TYPES:
        label = plain(field.label)
        return bool(_DESTROYS.search(label)) and not SEARCH.search(label)
    choices = [(each.value, each.label) for each in field.options]
    if field.type in TICKED_TYPES:
        choices = [(field.value, field.label)]
    if _DISPATCHERS.search(plain(field.name)):
        return any(_ACTS.search(_joined(choice)) for choice in choices)
    return any(_COMMAND.search(plain(text)) for choice in choices for text in choice)


def _has_doubts(form: FormElement, typed: list[Field], captions: str, *, sure: bool) -> bool:
    if any(_IDENTIFYING.search(_about(each)) and not is_keyword_box(each) for each in typed):
        return True
    if any(
        each.type == "hidden" and _HIDDEN_ORDER.search(plain(each.name)) for each in form.fields
    ):
        return True
    if sure and any(map(is_keyword_box, typed)):
        return False
    others = _joined(each.label for each in form.fields if each.type in BUTTON_TYPES)
    return bool(_SENDS.search(captions) or _ACTS.search(f"{others} | {plain(form.text)}"))


def _address(form: FormElement, button: Field | None) -> str:
    """Where the form goes. An empty action counts too: /unsubscribe may post to itself."""
    parts = urlsplit(form.action)
    own = button.attributes.get("formaction", "") if button else ""
    host = parts.hostname or ""
    # The site's own name says nothing of the form, but "search." or a mailing service does.
    service = host if host != urlsplit(form.source).hostname else ""
    return _joined([service, unquote(parts.path), unquote(parts.query), unquote(own)])


def _commands(form: FormElement) -> str:
    hidden = (each for each in form.fields if each.type == "hidden")
    return _joined(
        "delete" if each.value.upper() in ("PUT", "PATCH") else each.value
        for each in hidden
        if _DISPATCHERS.search(plain(each.name))
    )


def _names(field: Field) -> str:
    own = field.attributes
    image = own.get("src", "").rpartition("/")[2]
    return _joined(
        [field.name, own.get("id", ""), own.get("class", ""), own.get("title", ""), image]
    )


def _hint(field: Field) -> str:
    return field.attributes.get("placeholder", "")


def _about(field: Field) -> str:
    kind = "search" if field.type == "search" else ""
    return _joined([_names(field), field.label, field.value, _hint(field), kind])


def _joined(texts: Iterable[str]) -> str:
    return " | ".join(plain(text[:300]) for text in texts)
