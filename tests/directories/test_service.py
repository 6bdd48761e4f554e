"""What the service does that a file cannot say. `test_one_way.py` compares it with forms and files."""

from datetime import date

import pytest

from directories import service
from directories.history import Author
from directories.models import Branch, Change, Customer, Directory, Keyword, OptOut, Text
from directories.service import NotFound, OptOutsWrite, Refused, RowWrite

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("small_gazetteer")]

CRM = Author("crm", "API")
AUSTIN = {"address": "1 Elm St", "city": "Austin", "state": "TX"}
ST_LOUIS = {"address": "2 Oak Ave", "city": "St. Louis", "state": "MO"}
ACME = {"name": "Acme", "domain": "acme.example", "keywords": ["plumber"], **AUSTIN}
GUIDE = {"name": "Guide", "domain": "guide.example", "scope": "national"}


def write(*rows, **options):
    return [(one.created, one.changed) for one in service.write(rows, CRM, **options)]


def blamed(*rows, error=Refused):
    before = Change.objects.count()
    with pytest.raises(Refused) as caught:
        service.write(rows, CRM)
    assert type(caught.value) is error
    assert Change.objects.count() == before
    return [(problem.row, problem.field) for problem in caught.value.problems]


def customer(key="a", **fields):
    return RowWrite("customer", key, fields)


def branch(key, **fields):
    return RowWrite("branch", key, fields, customer="a")


def branches():
    return list(Branch.objects.order_by("key").values_list("key", "city", "status"))


def test_rows_that_need_each_other_are_written_in_any_order_and_can_be_repeated():
    rows = [
        RowWrite("text", "", {"site": "a", "keyword": "Roofer", "locality": "Austin, TX", "text": "Hello."}),
        OptOutsWrite("a", [{"direction": "inbound", "directory": "g", "ends_on": date(2999, 1, 1)}]),
        branch("2", **ST_LOUIS),
        branch("1", **AUSTIN, phone="512 555 0100"),
        customer(**ACME, x_licence="M-1", noindex=True),
        RowWrite("directory", "g", GUIDE),
        RowWrite("keyword", "Roofer", {"category": "Roofs"}),
    ]
    created = [(True, True), (False, True), *[(True, True)] * 5]
    assert write(*rows, dry_run=True) == created
    assert not Change.objects.exists()
    assert write(*rows) == created
    assert branches() == [("1", "Austin", "open"), ("2", "St. Louis", "open")]
    assert str(Text.objects.get()) == "acme.example, Roofer, Austin, TX"
    assert (OptOut.objects.get().directory.key, Customer.objects.get().extra) == ("g", {"licence": "M-1"})
    changes = Change.objects.count()
    assert write(*rows) == [(False, False)] * 7
    assert Change.objects.count() == changes

    assert write(RowWrite("text", "", {**rows[0].fields, "text": None}), OptOutsWrite("a", [])) == [(False, True)] * 2
    assert not Text.objects.exists()
    assert not OptOut.objects.exists()


def test_one_wrong_row_refuses_all_and_each_fault_names_its_row_and_field():
    assert blamed(
        customer(**ACME),
        customer("b", name="", domain="nope", colour="red", keywords=["a|b"]),
        customer("c", **ACME | {"domain": "c.example", "phone": "12", "name": "C"}),
        customer("d", **ACME),
        customer(" ", **ACME),
        RowWrite("directory", "g", GUIDE | {"scope": "local", "brand": "\0"}),
        RowWrite("keyword", "roofer", {"phrase": "tiler"}),
        RowWrite("text", "", {"site": "nobody", "text": "Hi"}),
        OptOutsWrite("a", [{"starts_on": "2027-02-01", "ends_on": "2027-01-01"}, {"directory": "none"}]),
    ) == [
        *[(1, "colour"), (1, "domain"), (1, "keywords"), (1, "name"), (2, "phone"), (3, "domain"), (4, "id")],
        *[(5, "brand"), (5, "latitude"), (6, "phrase"), (7, "site"), (8, "directory"), (8, "ends_on")],
    ]
    assert not Customer.objects.exists()


def test_a_patch_needs_its_row_and_changes_only_what_it_gives():
    for row in (
        RowWrite("customer", "a", {}, must_exist=True),
        RowWrite("keyword", "plumber", {}, must_exist=True),
        RowWrite("text", "", {"text": "Hi"}, must_exist=True),
        branch("1", **AUSTIN),
        OptOutsWrite("a", []),
    ):
        assert blamed(row, error=NotFound) == [(0, "id")]

    write(customer(**ACME | {"domain": "https://acme.example/austin"}), RowWrite("directory", "g", GUIDE))
    write(RowWrite("directory", "g", {"status": "retired"}), RowWrite("keyword", "plumber", {"status": "retired"}))
    Customer.objects.update(status="quit", went_missing=True, withdrawal_held=True)
    write(
        RowWrite("customer", "a", {"brand": "Ace"}, must_exist=True),
        RowWrite("directory", "g", {"name": "The Guide"}, must_exist=True),
        RowWrite("keyword", "plumber", {"scope": "national"}, must_exist=True),
    )
    acme = Customer.objects.get()
    assert (acme.brand, acme.status, acme.withdrawal_held, acme.keywords.count()) == ("Ace", "quit", True, 1)
    assert acme.branches.get().web_page == "https://acme.example/austin"
    assert (Directory.objects.get().status, Keyword.objects.get().status) == ("retired", "retired")

    write(customer())  # As in a file, a customer that went missing is back once it is listed.
    assert Customer.objects.values_list("status", "withdrawal_held").get() == ("active", False)


def test_a_customer_quits_with_its_last_branch_and_returns_with_its_first():
    write(customer(name="Acme", domain="acme.example"), branch("1", **AUSTIN), branch("2", **ST_LOUIS))
    write(branch("1", status="closed"))
    assert Customer.objects.get().status == "active"
    write(branch("2", status="closed"))
    assert Customer.objects.get().status == "quit"
    assert blamed(customer(status="active")) == [(0, "status")]
    write(branch("2", status="open"))
    assert Customer.objects.get().status == "active"
    assert branches() == [("1", "Austin", "closed"), ("2", "St. Louis", "open")]
    assert blamed(branch("2", domain="https://other.example/2")) == [(0, "domain")]
    [written] = service.write([customer(city="Cambridge")], CRM)
    assert "these fields are ignored: city" in written.warnings[0].message


def test_a_listing_needs_no_domain_and_pages_need_a_host_of_their_own():
    assert blamed(customer(**ACME | {"domain": None})) == [(0, "domain")]
    write(customer(**ACME | {"domain": "https://facebook.com/acme", "hosting": "listing"}))
    write(customer(brand="Ace"))
    assert Branch.objects.values_list("web_page", "customer__domain").get() == ("https://facebook.com/acme", "")

    write(customer(domain="acme.example", hosting="pages", pages_url="areas.acme.example"))
    assert blamed(customer("b", **ACME | {"domain": "areas.acme.example"})) == [(0, "domain")]
    write(customer("b", **ACME | {"domain": "shop.acme.example"}))
    assert blamed(customer(pages_url="shop.acme.example")) == [(0, "pages_url")]


def test_two_customers_can_swap_domains_and_one_can_take_that_of_a_customer_who_has_quit():
    write(customer(**ACME), customer("b", **ACME | {"domain": "b.example"}))
    write(customer(domain="b.example"), customer("b", domain="acme.example", status="quit"))
    [written] = service.write([customer(domain="acme.example")], CRM)
    assert "takes the domain" in written.warnings[0].message
    assert blamed(customer("b", status="active")) == [(0, "domain")]
