"""The documentation page of all the APIs, and the one OpenAPI description that it shows. Both are public."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from pages.openapi import PUBLIC_ROUTES
from results.api import api as results
from shortener.api import api as shortener

from .catalogue_api import catalogue

# Each django-ninja API, with the heading for those of its routes that have none of their own.
APIS = {"Catalogue": catalogue, "Results": results, "Short links": shortener}

INTRODUCTION = """
To try a request, press **Authorize** and paste an API key. Then open a route and press **Execute**.
The routes under *Public* need no key.

**Requests are real:** they change this installation.
"""
# The browser then refuses any request to another host, whatever a later Swagger UI may try.
CONTENT_POLICY = "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'"


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    response = render(request, "apis/docs.html")
    response["Content-Security-Policy"] = CONTENT_POLICY
    return response


@require_safe
def description(request: HttpRequest) -> HttpResponse:
    return JsonResponse(_merged_description())


@cache
def _merged_description() -> dict[str, Any]:
    paths: dict[str, Any] = {}
    components: dict[str, Any] = {"schemas": {}, "securitySchemes": {}}
    for heading, api in APIS.items():
        part = api.get_openapi_schema()
        for address, operations in part["paths"].items():
            paths[address] = {method: {"tags": [heading], **details} for method, details in operations.items()}
        for section, named in components.items():
            named.update(part["components"][section])
    info = {"title": "Linkloom APIs", "version": "1", "description": INTRODUCTION}
    return {"openapi": "3.1.0", "info": info, "paths": paths | PUBLIC_ROUTES, "components": components}
