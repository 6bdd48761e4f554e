"""Finds every form of the admin by its routes, and tries a double submit and a stale save on each.

A form that these tests cannot open or fill fails them. `filling.py` is where to tell them how.
"""

from contextlib import contextmanager

import pytest
from django.apps import apps
from django.contrib import admin
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse

from links.models import Build
from tests.links.admin.helpers import save

from . import filling
from .tabs import messages_after, open_tab, tabs_in, texts

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("small_gazetteer", "launched")]

REPEATED = "This form had already been sent, so nothing was done twice."
MODELS = {f"{model._meta.app_label}_{model._meta.model_name}": model for model in admin.site._registry}

NOT_OPENED = {
    "login": "It stores nothing of the user's",
    "logout": "It stores nothing of the user's",
    "autocomplete": "It answers in JSON",
    "view_on_site": "It only redirects",
    "links_start": "Its form is on the dashboard",
    "links_effect_start": "Its form is on the dashboard",
    "links_effect": "It is reached by a form",
    "links_effect_progress": "It is a part of the screen above",
    "links_effect_csv": "It is a download",
    "links_audit_csv": "It is a download",
    "results_csv": "It is a download",
    "results_list": "Its forms only ask, and lead to the next",
    "results_pause": "It needs 90 days of counts, so tests/results/network/test_screens.py sends it twice",
    "links_sites": "It answers in JSON",
    "shortener_shortlink_add": "It redirects to /shorten/",
}
REACHED_BY_A_FORM = ("_preview", "_mapping", "_refused", "_issued", "_sheet", "_result")


def named_routes(patterns):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from named_routes(pattern.url_patterns)
        elif pattern.name:
            yield pattern.name, list(pattern.pattern.regex.groupindex)


ROUTES = dict(named_routes(get_resolver().namespace_dict["admin"][1].url_patterns))
OPENED = sorted(name for name in ROUTES if name not in NOT_OPENED and not name.endswith(REACHED_BY_A_FORM))


@pytest.fixture(autouse=True)
def rows(cast, admin_user):
    filling.make_rows(cast, admin_user)


@contextmanager
def undone_afterwards():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def stored(*left_out):
    """Return every row of the database, apart from the sessions, the receipts and the models left out."""
    return {
        model._meta.label: list(model._base_manager.order_by("pk").values_list())
        for model in apps.get_models(include_auto_created=True)
        if model.__name__ not in ("Session", "Submission", *left_out)
    }


def model_of(route):
    return MODELS.get("_".join(route.split("_")[:2]))


def address_of(route, cast):
    model = model_of(route)
    row_id = model and filling.row_of(model).pk
    last_build = Build.objects.order_by("pk").last()
    known = {"object_id": row_id, "id": row_id, "site_id": cast.acme.pk, "app_label": "directories"}
    known["group"] = "keywords"
    known["number"] = last_build and last_build.pk
    if unknown := set(ROUTES[route]) - set(known):
        pytest.fail(f"Tell address_of what to put for {unknown} in {route}.")
    return reverse(f"admin:{route}", kwargs={name: known[name] for name in ROUTES[route]})


def ways_to_send(tab, route):
    """Return what to type for each thing that a form can do: one for each action of a list, else just one."""
    model = model_of(route)
    if actions := tab.element.xpath(".//select[@name='action']/option[@value!='']/@value"):
        return [{"action": action, "_selected_action": filling.row_of(model).pk, "index": 0} for action in actions]
    if not tab.element.xpath(".//input[@type='submit'] | .//button[not(@type='button')]"):
        return []  # Django puts a form around a list or a row that can only be viewed, too.
    return [filling.fill(tab, route, model and model._meta.model_name)]


def send_twice(tab, typed, route, steps_left=2):
    """Send a form twice, and then any form that asks to confirm it. The second time must do nothing."""
    client, before = tab.client, stored()
    first = tab.send(**typed)
    if first.status_code == 302:
        page = client.get(first["Location"], follow=True)
        said, after_one = texts(page, "messagelist"), stored()
        second = tab.send(**typed)
        assert stored() == after_one, f"{typed} had a second effect"
        assert second.get("Location") == first["Location"]
        assert messages_after(client, second) == [*said, REPEATED]
        asks_more = after_one == before
    else:
        page, asks_more = first, True
        assert first.status_code == 200
        assert stored() == before, f"{typed} wrote something and did not redirect, so the guard cannot see it"
        if not first.streaming:
            is_refused = "errorlist" in first.text or "errornote" in first.text
            assert not is_refused, f"{route} refused {typed}: {texts(first, 'errorlist')}. See filling.py."
    if asks_more:
        for confirmation in tabs_in(client, page):
            if confirmation.element.get("id") != "changelist-form":
                assert steps_left, f"{route} leads from form to form and does nothing. See filling.py."
                send_twice(confirmation, {}, route, steps_left - 1)


@pytest.mark.slow
@pytest.mark.parametrize("route", OPENED)
def test_a_form_sent_twice_acts_once_and_says_the_same(route, staff, cast, build):
    if route.startswith("links_"):
        build()
        save(cast.bolt, status="quit")
        last = build()
        if route == "links_force":
            Build.objects.create(status=Build.Status.REFUSED, started_at=last.finished_at, finished_at=last.finished_at)
    page = staff.get(address_of(route, cast))
    if page.status_code == 403:  # Not even a superuser may do this.
        assert route.endswith(("_add", "_delete"))
        return
    assert page.status_code in (200, 204), f"{route} does not open. Prepare what it needs, or list it in NOT_OPENED."
    for tab in tabs_in(staff, page):
        for typed in ways_to_send(tab, route):
            with undone_afterwards():
                send_twice(tab, typed, route)


def test_the_search_finds_forms_of_every_kind():
    expected = {"auth_group_add", "auth_user_password_change", "axes_accessattempt_delete", "index", "links_force"}
    assert expected <= set(OPENED)
    assert set(NOT_OPENED) <= set(ROUTES)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(MODELS))
def test_a_stale_form_undoes_no_field_and_shows_each_clash(name, staff, cast):
    address = address_of(f"{name}_change", cast)
    # The row's own form comes first. An enquiry's is followed by its buttons'.
    fresh, stale = (tabs_in(staff, staff.get(address))[0] for _ in range(2))
    assert fresh.response.context["has_change_permission"] or not filling.fields_of(fresh)
    for bound in filling.fields_of(fresh):
        along = filling.CHANGED_WITH.get((MODELS[name]._meta.model_name, bound.name), {})
        theirs, *mine = (typed | along for typed in filling.other_values(bound))
        with undone_afterwards():
            before = stored("LogEntry")
            saved = fresh.send(**theirs)
            assert saved.status_code == 302, f"{theirs} was refused: {texts(saved, 'errorlist')}. See filling.py."
            after = stored("LogEntry")
            assert after != before, f"{theirs} changed nothing. See filling.py."
            values = shown_values(open_tab(staff, address))

            assert stale.send().status_code == 302
            assert shown_values(open_tab(staff, address)) == values, f"{theirs} was undone"

            for typed in mine:
                after = stored("LogEntry")
                clash = stale.send(**typed)
                assert stored("LogEntry") == after, f"{typed} overwrote {theirs}"
                [error] = texts(clash, "errorlist")
                assert "while you had this form open" in error
                [again] = tabs_in(staff, clash)
                assert again.send().status_code == 302
                assert shown_values(open_tab(staff, address)) != values


def shown_values(tab):
    return {name: value for name, value in tab.values.items() if name != "csrfmiddlewaretoken" and "_shown" not in name}
