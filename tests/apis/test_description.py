"""Schemathesis sends what the OpenAPI description allows, and what it does not, to the application in this process."""

import os
from collections import Counter

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from django.utils import timezone
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from apis.models import Scope
from config.api_docs import APIS
from directories.models import Text
from links.models import Build
from shortener import writes

from .conftest import Caller

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("small_gazetteer")]

EXAMPLES = int(os.environ.get("API_EXAMPLES", 6))  # For each route, of valid requests and of invalid ones.

# Made-up paths name no row, so half of the requests go to these. The first of a PUT's two is new.
STORED = {
    "customers": [{"id": "elm"}, {"id": "acme"}],
    "branches": [{"customer": "acme", "id": "north"}, {"customer": "bolt", "id": "bolt"}],
    "opt-outs": [{"customer": "acme"}],
    "directories": [{"id": "elm"}, {"id": "austin-guide"}],
    "keywords": [{"phrase": "tiler"}, {"phrase": "plumber"}],
    "texts": [{"site": site, "keyword": "plumber", "locality": "-"} for site in ("bolt", "acme")],
    "builds": [{"number": 7}],
    "links": [{"code": "sale"}],
}
# For the routes whose description offers no example.
MORE_EXAMPLES = {
    "POST /api/v1/shortener/links": {"body": {"url": "https://a.example/"}},
    "POST /api/v1/shortener/batch": {"body": {"links": [{"url": "https://a.example/"}]}},
    "PATCH /api/v1/shortener/links/{code}": {"body": {"title": "Sale"}},
    "GET /api/v1/results/pages": {"query": {"site": "acme.example", "from": "2020-01-01"}},
}


@pytest.fixture
def description():
    import schemathesis

    for signal in request_started, request_finished:  # As Django's own client does, to keep the test's transaction.
        signal.disconnect(close_old_connections)
    loaded = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", WSGIHandler())
    loaded.config.generation.update(with_security_parameters=False)  # Every request has the key.
    yield loaded
    for signal in request_started, request_finished:
        signal.connect(close_old_connections)


@pytest.mark.slow
def test_no_request_fails_and_no_answer_is_off_the_description(description, admin_user, cast, build, monkeypatch):
    from schemathesis import GenerationMode
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi import checks

    conforming = [not_a_server_error, checks.status_code_conformance, checks.response_schema_conformance]
    conforming += [checks.content_type_conformance, checks.response_headers_conformance]
    api = Caller(admin_user, Scope.values)
    writes.shorten(writes.Draft("https://acme.example/sale", alias="sale"), admin_user.pk)
    Text.objects.create(site=cast.acme, keyword=cast.plumber, text="Hello")
    build()
    run = Build.objects.create(pk=7, started_at=timezone.now(), status="failed")
    monkeypatch.setattr("links.admin.api.start_build", lambda user, means: run)
    statuses, made_up_writes = {}, set()

    def send(case):
        with transaction.atomic():
            response = case.call(headers={"Authorization": f"Bearer {api.secret}"})
            transaction.set_rollback(True)  # So each request meets the same catalogue.
        case.validate_response(response, checks=conforming)
        statuses.setdefault(case.operation.label, Counter())[response.status_code] += 1
        return response.status_code

    def explore(operation):
        stored = next((STORED[part] for part in reversed(operation.path.split("/")) if part in STORED), [])
        names = {parameter.name for parameter in operation.path_parameters}
        paths = [{name: row[name] for name in names} for row in stored]
        example = MORE_EXAMPLES.get(operation.label) or example_of(operation, description.raw_schema)
        for path in paths or [{}]:
            send(operation.Case(path_parameters=path, **example))

        def fuzz(mode):
            @settings(max_examples=EXAMPLES, phases=[Phase.generate])
            @given(operation.as_strategy(generation_mode=mode), st.sampled_from([*reversed(paths), None]), st.data())
            def attempt(case, path, data):
                if path is not None:
                    case.path_parameters, case.headers = path, {}
                    # Made-up fields are seldom all acceptable, so one of them goes into the example.
                    if "body" in example and isinstance(case.body, dict) and case.body:
                        name = data.draw(st.sampled_from(sorted(case.body)))
                        case.body = example["body"] | {name: case.body[name]}
                if send(case) < 300 and case.method != "GET" and case.body != example.get("body", case.body):
                    made_up_writes.add(operation.label)

            attempt()

        if operation.definition.raw["parameters"] or "body" in example:
            fuzz(GenerationMode.POSITIVE)
        if operation.query or "body" in example:  # No text is invalid in a path or a header.
            fuzz(GenerationMode.NEGATIVE)

    for result in description.get_all_operations():
        explore(result.ok())

    print(*statuses.items(), len(made_up_writes), sep="\n")
    assert len(statuses) > 30
    assert len(made_up_writes) >= 5, made_up_writes
    assert [route for route, seen in statuses.items() if seen.keys() & {401, 403, 429}] == []
    assert [route for route, seen in statuses.items() if min(seen) >= 300] == []
    creating = [route for route in statuses if route.startswith("PUT") and not route.endswith("opt-outs")]
    assert [route for route in creating if not statuses[route].keys() >= {200, 201, 422}] == []


def example_of(operation, document):
    """Return the body and the query that the documentation page offers for a route."""
    details = operation.definition.raw
    query = {one["name"]: one["example"] for one in details["parameters"] if one["in"] == "query" and "example" in one}
    reference = details.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    schema = document["components"]["schemas"].get(reference.get("$ref", "").rpartition("/")[2], {})
    return {"query": query} | ({"body": schema["examples"][0]} if "examples" in schema else {})


def test_the_apis_do_not_give_one_name_to_two_schemas(client):
    merged = client.get("/api/v1/openapi.json").json()["components"]
    for api in APIS.values():
        for section, named in client.get(f"{api.get_root_path({})}openapi.json").json()["components"].items():
            assert [name for name in named if named[name] != merged[section][name]] == []
