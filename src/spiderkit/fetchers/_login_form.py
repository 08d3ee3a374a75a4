"""Logging in by a form, and recognizing the page that asks for it."""

from collections.abc import Awaitable, Callable, Container, Mapping
from typing import TypeAlias
from urllib.parse import parse_qsl, urlsplit

from attrs import evolve

from spiderkit import (
    InvalidURL,
    Link,
    LoginError,
    Page,
    Request,
    Response,
    normalize_url,
    parse,
)
from spiderkit._urls import origin_of
from spiderkit.forms import Form, find_forms

Send: TypeAlias = Callable[[Request], Awaitable[Response]]

_MAX_HOPS = 20
_TYPED = frozenset({"text", "email", "tel", "password"})


class LoginForm:
    """Owns the credentials, and what is known of the login page: its URLs and its fields' names."""

    def __init__(
        self, login: Request, values: Mapping[str, str | int | bool] | None, has_cookies: bool
    ) -> None:
        self.url = normalize_url(login.url)
        self.is_ordinary_page = False  # Logged in, the URL has content of its own.
        self._login = evolve(login, url=self.url)
        self._values = values
        self._may_be_logged_in = has_cookies
        self._urls = [self.url]
        self._names = {name for name, _ in parse_qsl(login.body.decode("latin-1"), True)}

    async def submit(self, send: Send, origins: Container[str]) -> Response:
        """Log in, and return the response that it ends at. Passwords go only to `origins`."""
        request = self._login
        if self._values is not None:
            chain = await _follow(request, send, origins)
            forms = _password_forms(chain[-1])
            if not forms and self._may_be_logged_in and (chain[-1].status or 0) < 400:
                self.is_ordinary_page = len(chain) == 1
                return chain[-1]
            if not forms:
                raise LoginError(
                    f"{shown(chain[-1].url)} (status {chain[-1].status}) has no form with a "
                    "password: if a script logs in, give Login the Request that it sends"
                )
            # A form for signing up asks for more.
            form = min(forms, key=lambda each: len(_typed_names(each)))
            self._urls, self._names = [each.url for each in chain], _typed_names(form)
            request = form.request(self._values)
            if request.method != "POST":
                raise LoginError(
                    f"the form at {shown(form.source)} would put the password in a URL: "
                    "if a script sends it, give Login the Request that it sends"
                )
        chain = await _follow(request, send, origins)
        if (chain[0].status or 0) >= 400:
            raise refusal(chain[0])
        self._may_be_logged_in = True
        return chain[-1]

    def is_at(self, url: str) -> bool:
        """Whether a URL is that of the login page, whatever page it names to come back to."""
        return any(_is_same_page(url, each) for each in self._urls)

    def is_target_of(self, response: Response) -> bool:
        target = _target(response)
        return target is not None and self.is_at(target)

    def is_shown_in(self, response: Response) -> bool:
        """Whether the page has the login form. One for changing a password has other fields."""
        content = (response.rendered or "").encode(errors="replace") or response.body
        if b"password" not in content.lower():  # Most pages are spared the parsing.
            return False
        # A password field alone may confirm an action.
        return any(
            names <= self._names and len(names) >= min(2, len(self._names))
            for names in map(_typed_names, _password_forms(response))
            if names
        )


def refusal(response: Response) -> LoginError:
    return LoginError(
        f"the login was refused at {shown(response.url)} (status {response.status}): "
        "check the user name and password"
    )


def shown(url: str) -> str:
    """Without the query, which may hold a ticket, or a user name and password."""
    return origin_of(url) + urlsplit(url).path


async def _follow(request: Request, send: Send, origins: Container[str]) -> list[Response]:
    """The responses to a request and to each of its redirects."""
    chain: list[Response] = []
    while len(chain) <= _MAX_HOPS:
        if request.body and origin_of(request.url) not in origins:
            raise LoginError(
                f"the password would go to {shown(request.url)}, which is not on the origin of "
                "the login page or of a seed: give Login a page of that origin"
            )
        chain.append(response := await send(request))
        if (url := _target(response)) is None:
            return chain
        if response.status in (307, 308) and request.body:
            request = evolve(request, url=url)
        else:
            request = Request(url)
    raise LoginError(f"the login still redirects after {_MAX_HOPS} hops, at {shown(request.url)}")


def _target(response: Response) -> str | None:
    try:
        return None if response.location is None else normalize_url(response.location, response.url)
    except InvalidURL:
        return None


def _is_same_page(url: str, login_url: str) -> bool:
    given, login = urlsplit(url), urlsplit(login_url)
    if (given.netloc, given.path.rstrip("/")) != (login.netloc, login.path.rstrip("/")):
        return False
    # Some sites name every page in the query. A value with a slash is the page to come back to.
    naming = {pair for pair in parse_qsl(login.query) if "/" not in pair[1]}
    return naming <= set(parse_qsl(given.query))


def _password_forms(response: Response) -> list[Form]:
    if response.mime not in ("text/html", "application/xhtml+xml", ""):
        return []
    content_type = response.headers.get("content-type", "text/html")
    document = parse(
        response.rendered or response.body, url=response.url, content_type=content_type
    )
    page = Page(key=response.url, link=Link(url=response.url), response=response, document=document)
    return [
        form for form in find_forms(page) if any(each.type == "password" for each in form.fields)
    ]


def _typed_names(form: Form) -> set[str]:
    return {each.name for each in form.fields if each.name and each.type in _TYPED}
