"""Records as plain JSON. This is part of the stored format, which docs/state.md describes.

A record is an object with its fields' names, less the fields that have their default. The text is
ASCII, so NULs and lone surrogates survive any database. Bytes are Latin-1 strings. Nothing that a
reader loads can run code.
"""

import json
from collections.abc import Callable, Mapping
from itertools import compress
from operator import attrgetter, ne
from typing import Any, Generic, NoReturn, TypeVar

import attrs

from spiderkit._errors import UsageError
from spiderkit._records import Entry, Failure, Headers, Link, Observation, Request, Visit

T = TypeVar("T")
Conversion = tuple[Callable[[Any], Any], Callable[[Any], Any]]
"""How a field's value becomes JSON, and how it comes back."""

_SECRET_HEADERS = frozenset(
    {
        b"authentication-info",
        b"authorization",
        b"cookie",
        b"proxy-authentication-info",
        b"proxy-authorization",
        b"set-cookie",
        b"set-cookie2",
    }
)


def _refuse(value: object) -> NoReturn:
    raise UsageError(f"data and hints must be JSON values, and a {type(value).__name__} is not")


dumps = json.JSONEncoder(separators=(",", ":"), default=_refuse).encode


class Codec(Generic[T]):
    """Converts one class of record. Fields that are neither omitted nor converted are JSON."""

    def __init__(self, cls: type[T], *, omit: str = "", **conversions: Conversion) -> None:
        fields = [f for f in attrs.fields(cls) if f.name not in omit.split()]  # type: ignore[arg-type]
        self._cls = cls
        self._names = [field.name for field in fields]
        self._values = attrgetter(*self._names)
        self._defaults = [_default_of(field) for field in fields]
        self._conversions = conversions
        self.conversion: Conversion = (self.encode, self.decode)

    def encode(self, record: T) -> dict[str, Any]:
        values = self._values(record)
        differs = map(ne, values, self._defaults)  # This runs for every URL, so it loops in C.
        plain = dict(compress(zip(self._names, values), differs))  # noqa: B905
        for name in self._conversions:
            if name in plain:
                plain[name] = self._conversions[name][0](plain[name])
        return plain

    def arguments(self, plain: Mapping[str, Any]) -> dict[str, Any]:
        """The keywords that would make the record again."""
        arguments = dict(plain)
        for name, (_, from_json) in self._conversions.items():
            if name in arguments:
                arguments[name] = from_json(arguments[name])
        return arguments

    def decode(self, plain: Mapping[str, Any], **omitted: Any) -> T:
        return self._cls(**self.arguments(plain), **omitted)


def _default_of(field: "attrs.Attribute[Any]") -> object:
    default: Any = field.default
    if isinstance(default, Headers):
        return attrs.NOTHING  # Comparing headers costs more than writing an empty list.
    return default.factory() if hasattr(default, "factory") else default


def _encode_headers(headers: Headers) -> list[tuple[str, str]]:
    return [
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, value in headers.raw
        if name.lower() not in _SECRET_HEADERS
    ]


def _decode_headers(pairs: list[list[str]]) -> Headers:
    return Headers.from_raw((k.encode("latin-1"), v.encode("latin-1")) for k, v in pairs)


def _encode_request(request: Request, *, headers: bool = True) -> dict[str, Any]:
    plain: dict[str, Any] = {"url": request.url}
    if request.method != "GET" or request.body:
        plain["method"] = request.method
    if headers and request.headers.raw:
        plain["headers"] = _encode_headers(request.headers)
    if request.body:
        plain["body"] = request.body.decode("latin-1")
    if request.content_type is not None:
        plain["content_type"] = request.content_type
    if request.data is not None:
        plain["data"] = request.data
    return plain


def _decode_request(plain: Mapping[str, Any]) -> Request:
    headers = _decode_headers(plain.get("headers", ()))
    return Request(**{**plain, "headers": headers, "body": plain.get("body", "").encode("latin-1")})


TUPLE: Conversion = (list, tuple)
MAPPING: Conversion = (dict, dict)
HEADERS: Conversion = (_encode_headers, _decode_headers)
SENT_REQUEST: Conversion = (_encode_request, _decode_request)

FAILURE = Codec(Failure)
LINK = Codec(
    Link,
    rel=TUPLE,
    hints=MAPPING,
    # These headers are the caller's own, and any of them may be a credential.
    request=(lambda request: _encode_request(request, headers=False), _decode_request),
)
_OBSERVATION = Codec(Observation)
VISIT = Codec(
    Visit,
    observations=(
        lambda observations: list(map(_OBSERVATION.encode, observations)),
        lambda plain: tuple(map(_OBSERVATION.decode, plain)),
    ),
)
_ENTRY = Codec(
    Entry, omit="key host priority", link=LINK.conversion, chain=TUPLE, last=VISIT.conversion
)


def encode_entry(entry: Entry) -> str:
    """An entry as JSON, less the key, host and priority, which a database has in columns."""
    return dumps(_ENTRY.encode(entry))


def decode_entry(text: str, *, key: str, host: str, priority: float) -> Entry:
    return _ENTRY.decode(json.loads(text), key=key, host=host, priority=priority)
