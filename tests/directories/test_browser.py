"""The catalogue's screens in real Chromium. Each test leaves its screenshots in its temporary folder."""

import pytest
from django.contrib.auth.models import Group, User

from directories.models import Branch, Customer, OptOut, Switches
from tests.directories.test_profile_admin import picture

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = [
    pytest.mark.django_db(databases="__all__", transaction=True),
    pytest.mark.usefixtures("small_gazetteer"),
]


@pytest.fixture
def page(browser, live_server, cast, admin_user):
    page = browser.new_page(base_url=live_server.url, viewport={"width": 1280, "height": 800})
    page.set_default_timeout(20_000)
    script_errors = []
    page.on("pageerror", lambda error: script_errors.append(error))
    yield page
    page.close()
    assert not script_errors


@pytest.fixture
def shoot(page, tmp_path):
    """Take a picture at a desk's width and at a phone's. Neither may scroll sideways."""

    def at_both_widths(name):
        size = page.viewport_size
        for width in 390, 1280:
            page.set_viewport_size({"width": width, "height": 800})
            page.screenshot(path=tmp_path / f"{name}-{width}.png", full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{name} scrolls at {width}"
        page.set_viewport_size(size)

    return at_both_widths


def log_in(page, name, then):
    page.goto(f"/admin/login/?next=/admin/directories/{then}")
    page.fill("#id_username", name)
    page.fill("#id_password", "password")
    page.click("[type=submit]")


def choose(page, field, typed, option):
    page.click(f".field-{field} .select2-selection")
    page.keyboard.type(typed)
    page.locator(".select2-results").get_by_role("option", name=option, exact=True).click()


def test_adding_a_customer_and_opting_it_out(page, shoot):
    log_in(page, "admin", "customer/")
    page.locator(".object-tools").get_by_role("link", name="Add customer").click()
    page.fill("#id_name", "Elm Plumbing")
    page.fill("#id_domain", "https://www.Elm.example/contact")
    page.fill("#id_zip", "78701")
    choose(page, "categories", "plumb", "plumbing")
    page.click("[name=_continue]")
    expect(page.locator(".field-position")).to_contain_text("by its ZIP code")
    expect(page.locator("#id_domain")).to_have_value("elm.example")
    shoot("customer")

    page.goto("/admin/directories/customer/")
    row = page.locator("#result_list tr", has_text="Elm Plumbing")
    row.get_by_role("checkbox").check()
    page.select_option("[name=action]", label="Opt out of all links")
    page.click("[name=index]")
    expect(row).to_contain_text("In force")
    shoot("customers")
    row.get_by_role("link").click()
    expect(page.locator("#customer-rules")).to_contain_text("Both, all directories")
    page.click(".historylink")
    expect(page.locator("#change-history tbody tr")).to_have_count(2)
    expect(page.locator("#change-history")).to_contain_text("78701")  # As in an import, its address comes with it.
    shoot("history")
    assert Customer.objects.get(key="elm.example").categories.get().name == "plumbing"


def test_support_opts_a_customer_out_of_one_directory(page, shoot):
    user = User.objects.create_user("sam", password="password", is_staff=True)
    user.groups.add(Group.objects.get(name="Support"))
    log_in(page, "sam", "optout/add/")
    choose(page, "customer", "bolt", "Bolt Plumbing (bolt.example)")
    choose(page, "directory", "austin", "Austin Guide")
    page.get_by_label("Inbound").check()
    page.fill("#id_reason", "Asked by phone")
    shoot("opt-out")
    page.click("[name=_save]")
    expect(page.locator("#result_list")).to_contain_text("Asked by phone")
    shoot("opt-outs")
    assert OptOut.objects.values_list("customer__key", "directory__key", "direction").get() == (
        "bolt",
        "austin-guide",
        "inbound",
    )


def test_uploading_a_messy_spreadsheet(page, shoot, tmp_path):
    messy = tmp_path / "Client list (final).csv"
    lines = [
        "Our clients;;;;;;",
        "",
        "Customer ID;Business Name;Website;Town;State;Postal Code;Phone",
        "acme;Acme Plumbing;https://www.acme-pipes.example/;Austin;Texas;78701;555-0100",
        ";;;;;;",
        "jose;José’s Café;JOSE.example;Cambridge;MA;2139;",
        "bob;Bob's Drains;bob@drains.example;Austin;TX;;",
    ]
    messy.write_bytes("\r\n".join(lines).encode("cp1252"))
    log_in(page, "admin", "customer/")
    page.locator(".object-tools").get_by_role("link", name="Import").click()
    page.set_input_files("#id_files", messy)
    shoot("upload")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#refused")).to_contain_text("is an email address")
    expect(page.locator("#changes")).to_contain_text("acme.example → acme-pipes.example")
    shoot("preview")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the refused rows").click()
    assert "bob@drains.example" in download.value.path().read_text("utf-8-sig")
    page.get_by_role("button", name="Import, without the 1 refused row").click()
    expect(page.locator("#outcome")).to_contain_text("1 added, 1 changed")
    assert Customer.objects.values_list("name", "branches__zip").get(key="jose") == ("José’s Café", "02139")
    page.goto("/admin/directories/change/")
    shoot("all-history")


def test_typing_a_new_keyword_beside_a_known_one(page, shoot, cast):
    log_in(page, "admin", f"customer/{cast.crest.pk}/change/")
    choose(page, "keywords", "Gutter <b>repair", "Gutter <b>repair (new keyword)")
    # Enter takes the first suggestion, which must be a known keyword and not the half-typed word.
    page.locator(".field-keywords .select2-search__field").press_sequentially("drai")
    expect(page.locator(".select2-results__option")).to_have_text(["drain cleaning", "drai (new keyword)"])
    shoot("keywords")
    page.keyboard.press("Enter")
    page.fill("#id_domain", "not a domain")
    page.click("[name=_continue]")
    expect(page.locator(".field-keywords .select2-selection")).to_contain_text("Gutter <b>repair")
    page.fill("#id_domain", "crest.example")
    page.click("[name=_continue]")
    expect(page.locator(".messagelist")).to_contain_text("is not a listed keyword")
    assert {keyword.phrase for keyword in cast.crest.keywords.all()} == {"drain cleaning", "Gutter <b>repair"}


def test_placing_a_directory_and_pinning_a_customer_beyond_it_on_a_phone(page, shoot):
    page.set_viewport_size({"width": 390, "height": 800})
    log_in(page, "admin", "directory/add/")
    page.fill("#id_name", "Dallas Guide")
    page.fill("#id_domain", "dallas-guide.example")
    page.get_by_label("Town or ZIP code").fill("75201")
    page.fill("#id_radius_miles", "30")
    page.click("[name=_continue]")
    expect(page.locator(".messagelist")).to_contain_text("centre is now 32.7")
    shoot("directory")
    page.goto("/admin/directories/pin/add/")
    choose(page, "customer", "https://www.acme.example/plumber/", "Acme Plumbing (acme.example)")
    choose(page, "directory", "dallas", "Dallas Guide")
    page.click("[name=_save]")
    expect(page.locator(".messagelist .warning")).to_contain_text("beyond its radius of 30")
    shoot("pins")


def image_file(colour):
    return {"name": f"{colour}.jpg", "mimeType": "image/jpeg", "buffer": picture(colour, (900, 600))}


def test_a_profile_with_hours_and_uploads_survives_a_wrong_phone(page, shoot):
    log_in(page, "admin", "customer/add/")
    expect(page.get_by_label("About")).to_be_hidden()
    shoot("new-customer")
    page.fill("#id_name", "Elm Plumbing")
    page.fill("#id_domain", "elm.example")
    page.get_by_label("ZIP code:").fill("78701")
    page.get_by_label("Phone:").fill("555-01")
    page.fill("#id_hours", "Mon-Fri 8am-5:30pm\nSat 9-noon")
    choose(page, "categories", "plumb", "plumbing")
    page.get_by_role("heading", name="More of its profile").click()
    page.get_by_label("About").fill("Since 1990.\n\nFamily run.")
    page.get_by_label("Special hours").fill("2027-12-25: closed")
    page.get_by_role("heading", name="Logo and photos").click()
    page.get_by_label("Upload a logo").set_input_files(image_file("teal"))
    page.get_by_label("Upload photos").set_input_files([image_file("orange"), image_file("purple")])
    page.click("[name=_continue]")
    expect(page.locator(".field-phone .errorlist")).to_contain_text("not a phone number")
    expect(page.locator(".field-hours .understood")).to_contain_text("8 am – 5:30 pm")
    shoot("refused")

    page.get_by_label("Phone:").fill("512-555-0100")
    page.click("[name=_continue]")
    expect(page.locator(".messagelist")).to_contain_text("Saturday: 9 am – noon")
    elm = Customer.objects.get(key="elm.example")
    orange, purple = elm.photos
    assert (elm.logo[:7], elm.about) == ("upload:", "Since 1990.\n\nFamily run.")

    for section in "More of its profile", "Logo and photos":
        page.get_by_role("heading", name=section).click()
    page.locator(f"[value='{orange}'] + img").click()
    page.get_by_label("No logo").check()
    shoot("profile")
    page.click("[name=_save]")
    expect(page.locator(".messagelist")).not_to_contain_text("understood")
    assert Customer.objects.values_list("logo", "photos").get(pk=elm.pk) == ("", [purple])


def test_a_customer_becomes_a_chain_and_closes_a_branch(page, shoot, cast):
    log_in(page, "admin", f"customer/{cast.acme.pk}/change/")
    page.get_by_role("link", name="Add another branch").click()
    expect(page.locator(".field-customer")).to_contain_text("Acme Plumbing")
    page.fill("#id_name", "Acme Plumbing North")
    page.fill("#id_address", "9 Oak St")
    page.fill("#id_zip", "75201")
    page.fill("#id_phone", "(214) 555-0199")
    page.fill("#id_hours", "24/7")
    page.click("[name=_continue]")
    expect(page.locator(".messagelist")).to_contain_text("will show with the next build")
    shoot("branch")

    place = {"city": "Round Rock", "state": "TX", "country": "US", "latitude": 30.5, "longitude": -97.7}
    more = (Branch(customer=cast.acme, key=str(n), address=f"{n} Main St", **place) for n in range(598))
    Branch.objects.bulk_create(more)
    page.goto("/admin/directories/customer/")
    shoot("customers")
    page.get_by_role("link", name="600 branches").click()
    shoot("branches")
    page.fill("#searchbar", "214-555-0199")
    page.keyboard.press("Enter")
    expect(page.locator("#result_list tbody tr")).to_have_count(1)
    page.locator("#result_list tbody").get_by_role("checkbox").check()
    page.select_option("[name=action]", label="Close selected branches")
    page.click("[name=index]")
    expect(page.locator(".messagelist")).to_contain_text("At once")
    expect(page.locator("#result_list")).to_contain_text("Closed")
    shoot("closed")

    page.get_by_role("link", name="Open the customer").click()
    expect(page.locator("#branches-in-brief")).to_contain_text("600 branches, 1 closed")
    shoot("chain")
    page.click(".historylink")
    expect(page.locator("#change-history")).to_contain_text("Acme Plumbing North, 9 Oak St, Dallas")
    shoot("history")


def test_turning_a_switch_on(page, shoot):
    Switches.objects.create(pk=1, read_new_columns=False, own_towns=False)
    log_in(page, "admin", "switches/")
    page.get_by_role("checkbox", name="its own town").check()
    page.click("[name=_save]")
    expect(page.locator(".messagelist")).to_contain_text("is now on. Pages follow with the next build.")
    shoot("switches")
    assert Switches.objects.values_list("read_new_columns", "own_towns").get() == (False, True)
