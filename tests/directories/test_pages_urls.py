"""`pages_url` in files and forms: what is read, who may hold a host, and what a new domain does to it."""

import re

import pytest

from directories.errors import InvalidValue
from directories.exporting import export_lines
from directories.models import Change, Customer, Directory, FormerDomain, FormerPagesUrl, Site, Switches
from directories.pages_urls import clean_pages_url
from tests.directories.test_admin import edit, errors, url
from tests.directories.test_forms import told
from tests.pages.helpers import override

pytestmark = [pytest.mark.django_db(databases="__all__"), pytest.mark.usefixtures("small_gazetteer")]

AREAS, SUBDOMAIN = "https://www.acme.example/areas/", "https://areas.acme.example/"


def customers(*rows):
    """Each row is `id,website,pages_url`."""
    return "id,website,pages_url,name,latitude,longitude\n" + "".join(f"{row},{row[0]},30.27,-97.74\n" for row in rows)


def stored():
    return dict(Site.objects.values_list("key", "pages_url"))


def left():
    return set(FormerPagesUrl.objects.values_list("site__key", "url"))


@pytest.mark.parametrize(
    ("typed", "cleaned"),
    [
        (" WWW.Acme.example/areas ", AREAS),
        ("http://www.acme.example.:443//areas/./", AREAS),
        ("areas.acme.example", SUBDOMAIN),
        ("https://acme.example/Our Areas/v1.0", "https://acme.example/Our%20Areas/v1.0/"),
        ("https://bücher.example/st%c3%a4dte/%41/", "https://xn--bcher-kva.example/st%C3%A4dte/A/"),
        ("https://acme.example/index.php/sta\u0308dte", "https://acme.example/index.php/st%C3%A4dte/"),
    ],
)
def test_an_address_has_one_stored_spelling(typed, cleaned):
    assert clean_pages_url(typed) == clean_pages_url(cleaned) == cleaned


def test_what_is_no_folder_or_host_of_a_site_is_refused_with_the_reason(settings):
    settings.ADMIN_HOSTS, settings.SHORT_DOMAIN = ["admin.acme.example"], "go.acme.example"
    settings.ORIGIN_HOST = "origin.acme.example"
    reasons = {
        "not an address": ["/areas/", "areas", "ftp://acme.example/", "acme.example/%ff/", "acme.example/a\nb"],
        "only the host and the folder": ["acme.example/?a", "acme.example/#a", "acme.example:8080", "a@acme.example"],
        "in its folder": ["acme.example/a;b", 'acme.example/"', "acme.example/%0a", "acme.example/100%25"],
        "escaped slash": ["acme.example/a%2Fb"],
        "kept for forms": ["acme.example/-/areas"],
        "is a file": ["acme.example/areas/index.html"],
        "www. twice": ["www.www.acme.example"],
        "the limit is 255": ["acme.example/" + "ä" * 50],
        "no site can have it": ["admin.acme.example/a", "www.go.acme.example", "origin.acme.example"],
        "for previews": ["acme.example.localhost/areas"],
    }
    for reason, texts in reasons.items():
        for text in texts:
            with pytest.raises(InvalidValue, match=reason):
                clean_pages_url(text)


def test_a_file_sets_it_an_export_keeps_it_and_a_bad_cell_changes_nothing(load):
    guide = "id,name,domain,scope,Pages URL\ng,Guide,guide.example,national,www.guide.example/Städte\n"
    load(customers=customers(f"a,acme.example,{AREAS}", "b,bolt.example,https://bolt.example"), directories=guide)
    as_loaded = {"a": AREAS, "b": "", "g": "https://www.guide.example/St%C3%A4dte/"}
    assert (stored(), left()) == (as_loaded, set())

    files = {"customers": Customer.objects.all(), "directories": Directory.objects.all()}
    changes = Change.objects.count()
    load(**{name: "".join(export_lines(name, rows)) for name, rows in files.items()})
    assert Change.objects.count() == changes
    for cell, cause in (("n/a", "not an address"), ("notacme.example/a/", "nor a subdomain of it")):
        for flags in ([], ["--branches"]):
            warned = load(*flags, customers=customers(f"a,acme.example,{cell}")).err
            assert "row 2: pages_url is ignored" in warned
            assert cause in warned
            assert stored() == as_loaded

    Switches(pk=1, read_new_columns=False).save()
    load(customers=customers("a,acme.example,"))
    assert stored() == as_loaded
    load("--map", "pages_url=pages_url", customers=customers("a,acme.example,"))
    assert (stored()["a"], left()) == ("", {("a", AREAS)})


@pytest.mark.parametrize("flags", [[], ["--branches"]])
def test_no_site_takes_its_whole_domain_by_a_slip_without_a_warning(load, flags):
    def warned_of(*rows):
        header = "id,website,pages_url,hosting,name,latitude,longitude\n"
        text = header + "".join(f"{row[0]},{row[0]}.example,{row[2:]},{row[0]},30.27,-97.74\n" for row in rows)
        return re.findall(r"gives the whole of (\w)\.example", load(*flags, customers=text).err)

    meant = ("a:,", "b:www.b.example,", "c:c.example/areas,", "d:areas.d.example,", "e:,listing", "f:/areas/,listing")
    slips = ("g:/areas/,", "h:other.example/areas/,", "i:,listed")
    assert warned_of(*meant, *slips) == ["g", "h", "i"]
    assert warned_of(*meant, *slips) == []
    assert warned_of("a:www.a.example,", "b:,", "c:,", "d:www.d.example,", "e:,") == ["c", "d", "e"]


def test_the_pages_follow_a_new_domain_even_if_the_cell_does_not(load):
    load(customers=customers(f"a,acme.example,{AREAS}"))
    stale = customers(f"a,new.example,{AREAS}")
    assert "its pages move with its domain, to https://www.new.example/areas/" in load(customers=stale).err
    assert "pages_url is ignored" in load(customers=stale).err
    assert (stored(), left()) == ({"a": "https://www.new.example/areas/"}, {("a", AREAS)})
    load(customers="id,name,website\na,a,acme.example\n")
    assert (stored(), left()) == ({"a": AREAS}, {("a", "https://www.new.example/areas/")})


@pytest.mark.parametrize("order", [list, reversed])
def test_a_host_is_one_sites_whatever_the_order_of_the_rows(run_import, order):
    def run(*rows):
        return run_import("--skip-invalid", customers=customers(*order(rows))).err

    wants = "https://x.shop.acme.example/"
    assert "belongs to the customer “a”" in run(f"a,acme.example,{wants}", f"b,shop.acme.example,{wants}b/")
    assert stored() == {"a": wants, "b": ""}
    assert "whose pages are there" in run("c,x.shop.acme.example,", f"a,acme.example,{wants}")
    assert "belongs to the customer “b”" in run("a,acme.example,www.shop.acme.example/a/", "b,shop.acme.example,")
    assert stored() == {"a": wants, "b": ""}

    run("a,acme.example,", f"b,shop.acme.example,{wants}b/")  # One import hands it over.
    assert (stored(), left()) == ({"a": "", "b": f"{wants}b/"}, {("b", "https://shop.acme.example/")})
    run("c,x.new.example,")
    assert "its pages cannot move to the new domain" in run(f"b,new.example,{wants}b/", "d,shop.acme.example,")
    assert set(Site.objects.values_list("domain", flat=True)) == {"acme.example", "shop.acme.example", "x.new.example"}


def test_a_site_that_has_left_gives_up_its_hosts(load):
    load(customers=customers(f"a,acme.example,{SUBDOMAIN}", "b,shop.bolt.example,shop.bolt.example/b/"))
    taking = customers("c,areas.acme.example,", "d,bolt.example,shop.bolt.example")
    assert "which has left" in load("--sync", customers=taking).err
    assert (stored(), left()) == ({"a": "", "b": "", "c": "", "d": "https://shop.bolt.example/"}, set())
    assert Site.objects.get(key="b").domain.endswith(".invalid")


@pytest.mark.slow
def test_the_form_moves_the_pages_and_says_what_follows(admin_client, cast, data_dir):
    override(data_dir, "all", "base.html", '<link href="/site.css">')
    said = told(edit(admin_client, cast.acme, pages_url="www.acme.example/städte"))
    assert "the next build moves its pages to https://www.acme.example/städte/" in said
    assert "templates/all/base.html has links that start with /" in said
    edit(admin_client, cast.acme)
    assert Change.objects.get().new == {"pages_url": "https://www.acme.example/st%C3%A4dte/"}
    assert "https://www.new.example/städte/" in told(edit(admin_client, cast.acme, domain="new.example"))
    assert "nor a subdomain of it" in errors(edit(admin_client, cast.acme, pages_url=AREAS))

    edit(admin_client, cast.acme, pages_url="areas.new.example")
    assert cast.acme in admin_client.get(url("customer"), {"q": "https://areas.new.example/a/"}).context["cl"].queryset
    assert "belongs to the customer" in errors(edit(admin_client, cast.bolt, domain="areas.new.example"))
    edit(admin_client, cast.local, domain="guide.new.example")
    assert "belongs to the directory" in errors(edit(admin_client, cast.acme, pages_url="www.guide.new.example/a"))
    edit(admin_client, cast.local, domain="guide.example", pages_url="guide.example/find")
    assert "stops redirecting to" in told(edit(admin_client, cast.acme, pages_url="guide.new.example"))
    assert not FormerDomain.objects.filter(domain="guide.new.example")
    found = admin_client.get(url("keyword"), {"q": "https://guide.example/find/roofer/austin-tx/"})
    assert list(found.context["cl"].queryset) == [cast.roofer]
