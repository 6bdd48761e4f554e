"""Which pages' `lastmod` an edit of a profile moves. None rewrites a link row."""

import pytest

from links.nightly.operations import rollback_links
from tests.factories import CustomerFactory
from tests.images import logo, photo, uploaded
from tests.links.test_branches import after_a_night
from tests.pages.helpers import ACME, branch_in, edit, get, listed, override

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__")]

CHANGES = {
    "logo": lambda: uploaded(logo()),
    "brand": lambda: "Ace",
    "extra": lambda: {"licence": "M-1"},
    "about": lambda: "Since 1990",
    "photos": lambda: [uploaded(photo())],
    "booking_url": lambda: "https://book.example/",
    "business_type": lambda: "Plumber",
    "enquiry_email": lambda: "owner@acme.example",
}
OF_DIRECTORIES = ["logo", "brand", "extra", "about", "photos"]
EDITS = [*(("acme", name) for name in CHANGES), *(("local", name) for name in OF_DIRECTORIES)]


@pytest.fixture
def as_the_manual_says(data_dir):
    """Templates that show each part of a profile just where docs/sitemaps.md says that it counts."""
    frame = "{{ site.profile.logo }} {{ site.brand }} {{ site.extra }}"
    names = "about", "photos", "booking_url", "business_type", "takes_enquiries"
    body = " ".join(f"{{{{ site.profile.{name} }}}}" for name in names)
    cards = "{% for link in businesses %}{{ link.site.profile.logo_on(site) }}{% endfor %}"
    for name, rest in {"home": body, "customer": body, "list": "", "directory": cards}.items():
        override(data_dir, "all", f"{name}.html", frame + rest)


@pytest.mark.parametrize(("site", "name"), EDITS)
def test_lastmod_moves_on_just_the_pages_that_change(cast, build, as_the_manual_says, site, name):
    row = getattr(cast, site)
    with_new_html, with_new_date = after_a_night(build, lambda: edit(row, **{name: CHANGES[name]()}))
    assert with_new_date == with_new_html
    assert f"https://{row.domain}/" in with_new_date
    on_other_sites = any(f"//{row.domain}/" not in url for url in with_new_date)
    assert on_other_sites == ((site, name) == ("acme", "logo"))


@pytest.mark.parametrize(
    ("site", "name"),
    [pair for pair in EDITS if pair[1] not in ("brand", "extra")],  # These two are for operators' templates.
)
def test_the_built_in_templates_show_each_part_just_where_it_moves_lastmod(cast, build, site, name):
    cast.acme.branches.update(address="1 Main St")
    row = getattr(cast, site)
    with_new_html, with_new_date = after_a_night(build, lambda: edit(row, **{name: CHANGES[name]()}))
    assert with_new_date == with_new_html != set()


@pytest.mark.parametrize(
    ("about", "moves"),
    [
        ("[Our friends](https://www.friends.example/)", True),
        ("<HTTPS://Friends.example:443>", True),
        ("Visit https://friends.example/, which is no link", False),
        ("[Strangers](https://strangers.example/)", False),
    ],
)
def test_a_link_that_becomes_plain_text_moves_lastmod(cast, build, as_the_manual_says, about, moves):
    edit(cast.acme, about=about)
    with_new_html, with_new_date = after_a_night(build, lambda: CustomerFactory(key="friends"))
    assert with_new_date == with_new_html
    assert (ACME in with_new_date) == moves


def test_a_branchs_web_page_moves_only_the_customers_pages_that_show_the_branch(cast, build):
    in_dallas = branch_in(cast.dallas, cast.acme, "Dallas")
    with_new_html, with_new_date = after_a_night(build, lambda: edit(in_dallas, web_page="https://dallas.acme.example"))
    local = {f"{keyword}/dallas-tx/" for keyword in ("plumber", "emergency-plumber", "drain-cleaning")}
    assert {url.removeprefix("https://acme.example/") for url in with_new_date} == {"", "plumbing-guide/", *local}
    assert with_new_date == with_new_html


@pytest.mark.parametrize("web_page", ["https://www.acme.example/", "https://bolt.example/acme"])
def test_a_web_page_that_pages_do_not_offer_moves_nothing(cast, build, web_page):
    assert after_a_night(build, lambda: edit(cast.acme, web_page=web_page)) == (set(), set())


def test_a_rollback_takes_back_the_text_and_its_lastmod(cast, build, as_the_manual_says):
    edit(cast.acme, about="Old")
    first = build()
    type(first).objects.update(started_at="2020-01-01T00:00Z", published_at="2020-01-01T00:00Z")
    build()  # It mends the store's pointer, which holds the time.
    before = get(ACME).text, listed("acme.example")
    edit(cast.acme, about="New")
    build()
    assert "New" in get(ACME).text
    assert listed("acme.example")[ACME] > before[1][ACME]
    rollback_links()
    assert (get(ACME).text, listed("acme.example")) == before
