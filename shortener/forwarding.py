"""Passes a visitor's query string on to a link's target."""

from urllib.parse import quote, unquote_plus

from .targets import MAX_URL_LENGTH

_KEPT = "!$%&'()*+,/:;=?@[\\]^`{|}"  # What a browser leaves unescaped in a query, besides letters, digits and -._~


def escaped(query: str) -> str:
    """Return a request's query string as it can go into a header. `query` has a character for each byte, as in WSGI."""
    return quote(query.encode("latin-1", "replace"), safe=_KEPT)


def with_query(url: str, query: str) -> str:
    """Return the URL with the visitor's parameters after its own, and before its fragment.

    A parameter that the URL has already is not added, so no visitor changes what the link's owner chose. If the result
    would be too long for a header, the URL is returned as it is.
    """
    address, hash_mark, fragment = url.partition("#")
    path, _, own = address.partition("?")
    taken = set(map(_name, own.split("&")))
    added = [parameter for parameter in escaped(query).split("&") if parameter and _name(parameter) not in taken]
    if not added:
        return url
    parameters = [own.removesuffix("&"), *added] if own else added
    merged = f"{path}?{'&'.join(parameters)}{hash_mark}{fragment}"
    return merged if len(merged) <= MAX_URL_LENGTH else url


def _name(parameter: str) -> str:
    return unquote_plus(parameter.partition("=")[0])
