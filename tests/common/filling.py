"""What test_every_form.py needs to open and fill the admin's forms. A new screen or field may need a line here."""

from datetime import date

import pytest
from axes.models import AccessAttempt, AccessFailureLog, AccessLog
from django import forms
from django.contrib.auth.models import Group, User

from apis import keys
from apis.models import ApiKey
from directories.models import Exclusion, OptOut, Pin, Site, Switches, Text
from enquiries.models import Enquiry
from shortener import writes
from shortener.models import BlockedDomain
from tests.directories.test_profile_admin import picture
from tests.links.admin.helpers import save
from tests.results.search_console.helpers import export_of, zipped

PASSWORD = "a long new password"

# Two valid values for each field that does not accept just any text or number. Neither is in `make_rows`.
BY_NAME = {
    "domain": ["first.example", "second.example"],
    "url": ["https://first.example/", "https://second.example/"],
    "username": ["first", "second"],
    "alias": ["first", "second"],
    "city": ["Buda", "Round Rock"],
    "state": ["VT", "ME"],  # Neither has an Austin, so a customer keeps its coordinates.
    "zip": ["78701", "78704"],
    "latitude": ["30.21", "30.22"],
    "longitude": ["-97.71", "-97.72"],
    "centre": ["78701"],  # It only sets other fields, so it has no stored value to clash with.
    "country": ["Canada", "Mexico"],
    "towns": ["Buda, TX", "Dallas, TX"],
    "phone": ["512-555-0101", "512-555-0102"],
    "hours": ["Mon-Fri 9am-5pm", "24/7"],
    "special_hours": ["2098-01-01: closed", "2098-01-02: 9am-1pm"],
    "web_page": ["acme.example/first", "acme.example/second"],
    "booking_url": ["https://first.example/", "https://second.example/"],
    "enquiry_email": ["first@acme.example", "second@acme.example"],
    "extra": ["x_licence: first", "x_licence: second"],
    "logo": ["https://first.example/logo.png", "https://second.example/logo.png"],
    "photos": [[]],
    # These four only set `logo` and `photos`.
    "logo_file": [picture("red")],
    "logo_address": ["https://first.example/logo.png"],
    "photo_files": [picture("blue")],
    "photo_addresses": ["https://first.example/van.jpg"],
    "old_password": ["password"],
    **{name: [PASSWORD] for name in ("password1", "password2", "new_password1", "new_password2")},
}
BY_TYPE = [
    (forms.EmailField, ["first@staff.example", "second@staff.example"]),
    (forms.SplitDateTimeField, [("2098-01-01", "10:00:00"), ("2098-01-02", "11:00:00")]),
    (forms.DateField, ["2098-01-01", "2098-01-02"]),
    (forms.IntegerField, ["7", "8"]),
    (forms.CharField, ["first", "second"]),
]

# Optional fields that a new row of a model needs all the same.
ALSO_NEEDED = {
    "customer": ["domain", "latitude", "longitude"],
    "branch": ["latitude", "longitude"],
    "directory": ["latitude", "longitude", "radius_miles"],
    "locality": ["state"],
    "exclusion": ["keyword"],
}

# What must be changed along with a field, by model and field.
CHANGED_WITH = {("exclusion", "locality"): {"keyword": ""}}

# The file for each route that takes an upload.
UPLOADS = {
    **{
        f"directories_{model}_{view}": picture("green")
        for model in ("customer", "directory")
        for view in ("add", "change")
    },
    "directories_customer_import": b"name,website,city,state,keywords\nElm,elm.example,Austin,TX,plumber\n",
    "directories_directory_import": b"id,name,domain,scope\nelm,Elm Guide,elm.example,national\n",
    "directories_text_import": b"site,text\nbolt.example,We mend taps.\n",
    "directories_keyword_import": b"keyword\nboiler repair\n",
    "directories_locality_import": b"id,name,state,latitude,longitude\nkyle,Kyle,TX,29.99,-97.88\n",
    "results_search_console": zipped(export_of({"https://acme.example/": (1, 2, 3)})),
    "shortener_shortlink_import": b"keyword,url\nold,https://old.example/\n",
}


def make_rows(cast, owner):
    """Give every model of the admin a row. The tests use each model's first."""
    save(cast.dune, name="Dune Pipes")  # For the history.
    Site.objects.update(photos=["https://images.example/shop.jpg"])
    Switches.objects.create(pk=1)
    OptOut.objects.create(customer=cast.acme, direction="inbound", starts_on=date(2020, 1, 1))
    Exclusion.objects.create(customer=cast.acme, keyword=cast.plumber)
    Pin.objects.create(customer=cast.acme, directory=cast.local)
    enquiry = Enquiry.objects.create(customer=cast.acme, page="/", name="Ann", phone="555-0100", message="Call me")
    enquiry.deliveries.create(channel="mail", state="failed")
    Text.objects.create(site=cast.acme, text="We mend pipes.")
    writes.shorten(writes.Draft("https://a.example/"), owner.pk)
    keys.issue(ApiKey(name="CRM", owner=owner))
    BlockedDomain.objects.create(domain="blocked.example")
    Group.objects.create(name="Colleagues")
    User.objects.create_user("colleague")
    for model in (AccessAttempt, AccessLog, AccessFailureLog):
        model.objects.create(username="guest", **({"failures_since_start": 1} if model is AccessAttempt else {}))


def row_of(model):
    rows = model._default_manager.order_by("pk")
    if model is User:
        rows = rows.filter(is_superuser=False)  # Not the one who is signed in.
    return rows.first() or pytest.fail(f"Give {model.__name__} a row in filling.make_rows.")


def other_values(bound):
    """Return up to two ways to give a field another value than it shows, each as the inputs to post."""
    field, name, shown = bound.field, bound.html_name, bound.value()
    if bound.name in BY_NAME:
        values = BY_NAME[bound.name]
    elif bound.name == "pages_url":
        values = [f"{bound.form.instance.domain}/{folder}/" for folder in ("first", "second")]
    elif bound.name == "customer" and isinstance(field, forms.CharField):  # A short link's is typed, not chosen.
        values = ["acme.example", "bolt.example"]
    elif isinstance(field, forms.BooleanField):
        values = [[] if shown else "on"]
    elif isinstance(field, forms.ChoiceField):
        several = isinstance(field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField)
        chosen = set(map(str, (shown or []) if several else [shown]))
        values = [str(value) for value, _ in field.choices if str(value) not in {"", *chosen}]
        values = values[: 1 if several else 2]  # Changes to a list never clash.
    else:
        values = next((values for kind, values in BY_TYPE if isinstance(field, kind)), [])
    if not values:
        pytest.fail(f"Give the field {bound.name} of {type(bound.form).__name__} values in filling.py.")
    return [
        {f"{name}_{at}": part for at, part in enumerate(value)} if isinstance(value, tuple) else {name: value}
        for value in values
    ]


def fields_of(tab):
    """Return the fields that a user can change in a tab's form and in its inlines' rows."""
    context = tab.response.context
    found = [context["adminform"].form] if "adminform" in context else [context["form"]] if "form" in context else []
    if "inline_admin_formsets" in context:
        found += [form for inline in context["inline_admin_formsets"] for form in inline.formset.initial_forms]
    return [bound for form in found for bound in form.visible_fields() if not bound.field.disabled]


def fill(tab, route, model_name):
    """Return what a user must type for a form to be accepted."""
    typed = {}
    for bound in fields_of(tab):
        is_password = isinstance(bound.field.widget, forms.PasswordInput)
        is_needed = bound.field.required or is_password or bound.name in ALSO_NEEDED.get(model_name, [])
        is_empty = not "".join(tab.values.get(bound.html_name, [])).strip()  # A text area starts with a line end.
        if is_needed and is_empty and not isinstance(bound.field, forms.FileField):
            typed |= other_values(bound)[-1]
    for name in tab.element.xpath(".//input[@type='file']/@name"):
        typed[name] = UPLOADS.get(route) or pytest.fail(f"Give {route} a file in filling.UPLOADS.")
    return typed
