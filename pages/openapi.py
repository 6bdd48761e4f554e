"""Describes the public routes of the admin hosts for the documentation page. For speed, they are plain views."""

from typing import Any

Json = dict[str, Any]

_TEXT = {"type": "string"}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _parameter(name: str, description: str, example: str) -> Json:
    return {
        "in": "query",
        "name": name,
        "required": True,
        "schema": _TEXT,
        "description": description,
        "example": example,
    }


def _route(name: str, summary: str, parameters: list[Json], content: Json, refusals: dict[int, str]) -> Json:
    found = {"description": "OK", "content": {kind: {"schema": schema} for kind, schema in content.items()}}
    responses = {200: found} | {status: {"description": meaning} for status, meaning in refusals.items()}
    details = {"operationId": name, "summary": summary, "parameters": parameters, "responses": responses}
    return {"get": {"tags": ["Public"], **details}}


_BUILD_AND_LINKS: Json = {
    "build": {"type": "integer"},
    "links": {"type": "array", "items": _object(url=_TEXT, text=_TEXT, rel=_TEXT)},
}
_NO_STORE = {503: "The page store is down, or has no build yet"}
_REFUSALS = {400: "`url` is not a full web address", 404: "Nothing has this address", 410: "It is gone", **_NO_STORE}

PUBLIC_ROUTES = {
    "/api/v1/links": _route(
        "read_page_links",
        "Read the links that a page shows",
        [_parameter("url", "The page's full address.", "https://acme.example/plumber/austin-tx/")],
        {"application/json": _object(url=_TEXT, **_BUILD_AND_LINKS)},
        _REFUSALS,
    ),
    "/api/v1/block": _route(
        "read_block",
        "Read the block of links for a page of a site's own website",
        [
            _parameter("url", "Any address on that website.", "https://acme.example/contact"),
            {"in": "query", "name": "format", "schema": {**_TEXT, "enum": ["html", "json"], "default": "html"}},
        ],
        {"text/html": _TEXT, "application/json": _object(site=_TEXT, **_BUILD_AND_LINKS)},
        _REFUSALS,
    ),
    "/api/v1/block.js": _route(
        "read_block_script", "Read the script that puts the block into a page", [], {"text/javascript": _TEXT}, {}
    ),
    "/api/v1/tls": _route(
        "ask_about_host",
        "Ask whether a host may have a certificate",
        [_parameter("domain", "The host's name.", "acme.example")],
        {"text/plain": _TEXT},
        {404: "Linkloom neither serves nor redirects this host", **_NO_STORE},
    ),
}
