"""A customer's pages: what leads them, their structured data, and the checks that every page must pass."""

import pytest

from directories.models import Branch, Keyword, Locality, Site
from tests import images
from tests.factories import CustomerFactory, TextFactory
from tests.pages.checks import (
    IN_A_BROWSER,
    PHONE,
    accessibility_faults,
    check_pages,
    html_faults,
    new_tab,
    structured_data,
)
from tests.pages.helpers import ACME, HOSTILE, branch_in, edit, get, html, is_button, override

pytestmark = pytest.mark.django_db(databases="__all__")

HOME = "https://acme.example/"
BOOKING = "https://book.example/acme"
WEB_PAGE = "https://shop.acme.example/stores/1-elm-st"
DIRECTIONS = "https://www.google.com/maps/dir/?api=1&destination=1+Elm+St%2C+Austin%2C+TX+78701"
OPERATORS_IMAGE = "https://images.example/van.jpg"


@pytest.fixture
def acme(cast):
    """Acme with every field of a profile."""
    edit(
        cast.acme.branches.get(),
        **{"address": "1 Elm St", "zip": "78701", "phone": "+15125550100", "web_page": WEB_PAGE},
        **{"hours": "Mo-Fr 09:00-17:30; Sa 20:00-02:00", "time_zone": "America/Chicago"},
    )
    edit(
        cast.acme,
        **{"about": "Since **1982**.", "booking_url": BOOKING, "business_type": "Plumber"},
        **{"logo": images.uploaded(images.logo()), "photos": [images.uploaded(images.photo()), OPERATORS_IMAGE]},
        enquiry_email="office@acme.example",
    )
    TextFactory(site=cast.acme, text="## Leaks\n\nWe mend them in {locality}.")
    return cast.acme


def buttons(url):
    """Those at the top of the page, before any heading below the first."""
    elements = html(url).elements
    end = next(number for number, element in enumerate(elements) if element["tag"] == "h2")
    return {one["text"]: one["href"] for one in elements[:end] if one["tag"] == "a" and is_button(one)}


def test_the_business_leads_and_the_planned_links_come_last(acme, build):
    build()
    expected = {"Directions": DIRECTIONS, "Book": BOOKING, "Website": WEB_PAGE, "Message": "#enquiry"}
    assert buttons(ACME) == buttons(HOME) == {"Call (512) 555-0100": "tel:+15125550100", **expected}
    page = html(ACME)
    assert len(page.links) == 8
    assert page.all("a")[-8:] == page.links
    assert {one.get("rel") for one in page.all("a") if is_button(one) and one["href"].startswith("http")} == {
        "nofollow"
    }
    assert "We mend them in Austin" in get(ACME).text
    assert "<strong>1982</strong>" in get(HOME).text


@pytest.mark.parametrize(
    "web_page",
    [
        "https://acme.example",
        "http://www.acme.example/?utm_source=maps",
        "https://acme.example/index.html",
        "https://www.acme.example/plumber/austin-tx",
        "https://www.acme.example/stores/1-elm-st",  # The pages have the whole domain, so this is 404.
        "https://bolt.example/about",
    ],
)
def test_no_website_button_leads_back_into_the_network(acme, build, web_page):
    edit(acme.branches.get(), web_page=web_page)
    build()
    assert "Website" not in buttons(ACME)


def test_a_hidden_address_leaves_no_directions_and_no_web_page(acme, build):
    build()
    edit(acme, hide_address=True)
    assert list(buttons(ACME)) == ["Call (512) 555-0100", "Book", "Message"]
    for url in (ACME, HOME):
        assert not any(secret in get(url).text.lower() for secret in ("elm", "78701", "google", "directions"))
    address = structured_data(get(HOME).content)[0]["address"]
    assert address == {"@type": "PostalAddress", "addressLocality": "Austin", "addressRegion": "TX"}


def test_a_chain_leads_with_a_branch_only_where_the_page_has_a_town(cast, acme, build):
    branch_in(cast.dallas, acme, "Acme Dallas", phone="+12145550199")
    build()
    assert "Call (214) 555-0199" in buttons(f"{HOME}plumber/dallas-tx/")
    assert list(buttons(HOME)) == list(buttons(f"{HOME}plumbing-guide/")) == ["Find a branch", "Book", "Message"]
    things = [(one["@type"], one["name"], one.get("telephone")) for one in structured_data(get(HOME).content)]
    assert things[0] == ("Organization", "Acme Plumbing", None)
    assert set(things[1:]) == {("Plumber", "Acme Plumbing", "+15125550100"), ("Plumber", "Acme Dallas", "+12145550199")}


def test_structured_data_has_what_the_page_shows(acme, build):
    build()
    logo, *photos = (image["src"] for image in html(ACME).all("img"))
    weekdays, hours = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"], {"@type": "OpeningHoursSpecification"}
    assert structured_data(get(ACME).content)[0]["provider"] == {
        "@type": "Plumber",
        "name": "Acme Plumbing",
        "url": HOME,
        "address": {
            "@type": "PostalAddress",
            **{"streetAddress": "1 Elm St", "addressLocality": "Austin", "addressRegion": "TX", "postalCode": "78701"},
        },
        "telephone": "+15125550100",
        "openingHoursSpecification": [
            {**hours, "dayOfWeek": weekdays, "opens": "09:00", "closes": "17:30"},
            {**hours, "dayOfWeek": ["Saturday"], "opens": "20:00", "closes": "02:00"},
            {**hours, "dayOfWeek": ["Sunday"], "opens": "00:00", "closes": "00:00"},
        ],
        "logo": f"https://acme.example{logo}",
        "image": [f"https://acme.example{photos[0]}", OPERATORS_IMAGE],
        "areaServed": {"@type": "City", "name": "Austin, TX"},
    }


def test_markup_in_any_field_stays_text(cast, acme, build):
    address = f"https://book.example/?{HOSTILE}"
    branch_in(cast.austin, acme, "Second")
    Site.objects.update(name=HOSTILE, about=HOSTILE, booking_url=address, logo=address, photos=[address, address])
    Branch.objects.update(name=HOSTILE, address=HOSTILE, city=HOSTILE, zip='"><b>', web_page=address, time_zone=HOSTILE)
    Keyword.objects.update(phrase=HOSTILE)
    Locality.objects.update(name=HOSTILE)
    TextFactory(site=acme, keyword=cast.plumber, text=f"{HOSTILE} {{name}}")
    build()
    for url in (HOME, ACME, f"{HOME}plumbing-guide/", "https://bolt.example/"):
        page = html(url)
        assert (page.all("b"), len(page.all("script"))) == ([], 2)
        assert buttons(url)["Book"] == page.one("img", **{"class": "cover"})["src"] == address
        assert structured_data(get(url).content)[0]["name"] == HOSTILE
    assert html(ACME).all("span", **{"class": "open-now"})[0]["data-zone"] == HOSTILE


@IN_A_BROWSER
def test_every_kind_of_page_passes_the_checks(cast, acme, build, browser):
    edit(cast.crest, address="9 Secret Lane", hide_address=True, phone="+15125550111")
    for name in ("North", "South"):
        branch_in(cast.dallas, cast.dune, name, address="2 Oak St", hours="24/7", time_zone="America/Chicago")
    CustomerFactory(key="bare", name="Bare" * 20, city="", state="", categories=["roofing"])
    build()
    paths = {
        "acme": ["", "plumber/", "plumber/buda-tx/", "missing/"],
        "crest": ["roofer/austin-tx/"],
        "dune": ["", "plumber/dallas-tx/"],
        "bare": ["", "roofer/austin-tx/"],
    }
    urls = [f"https://{key}.example/{path}" for key in paths for path in paths[key]]
    assert [url for url in urls if get(url).status_code != 200] == [f"{HOME}missing/"]
    check_pages(browser, urls, [OPERATORS_IMAGE])


@IN_A_BROWSER
def test_the_checks_can_fail(cast, build, browser, data_dir):
    override(data_dir, "all", "home.html", '<!doctype html><html lang="en"><title>A</title><img src="/icon.svg"></p>')
    build()
    tab = new_tab(browser)
    tab.goto(HOME)
    assert "image-alt" in dict(accessibility_faults(tab))
    assert any("end tag" in fault for fault in html_faults([get(HOME).content]))


@pytest.mark.parametrize("scripts", [True, False])
@IN_A_BROWSER
def test_every_button_is_above_a_phones_fold(acme, build, browser, scripts):
    build()
    tab = new_tab(browser, java_script_enabled=scripts)
    for url in (HOME, f"{HOME}emergency-plumber/round-rock-tx/"):
        tab.goto(url)
        boxes = [button.bounding_box() for button in tab.locator(".lead .action").all()]
        assert len(boxes) == 5
        assert all(box["y"] + box["height"] <= PHONE["height"] for box in boxes)
        assert all(min(box["width"], box["height"]) >= 44 for box in boxes)
        assert tab.locator(".clock").is_visible() == scripts
        assert tab.get_by_text("9 am – 5:30 pm").is_visible()


# axe-core cannot judge text on a gradient, and sees one hue at a time.
LEAST_CONTRAST = """pairs => {
  const probe = document.body.appendChild(document.createElement("i"));
  const luminance = (colour) => {
    probe.style.color = colour === "white" ? colour : `var(--${colour})`;
    const linear = (value) => (value <= 10.3 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = getComputedStyle(probe).color.match(/[\\d.]+/g).map(Number).map(linear);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  let least = 21;
  for (let hue = 0; hue < 360; hue++) {
    document.documentElement.style.setProperty("--hue", hue);
    for (const [light, dark] of pairs) least = Math.min(least, luminance(light) / luminance(dark));
  }
  return least;
}"""


@IN_A_BROWSER
def test_text_has_enough_contrast_in_every_hue(cast, build, browser):
    build()
    tab = new_tab(browser)
    tab.goto(HOME)
    pairs = [(light, dark) for light in ("white", "wash", "tint") for dark in ("brand", "soft", "good", "bad")]
    assert tab.evaluate(LEAST_CONTRAST, [*pairs, ("pale", "shade"), ("pale", "deep")]) >= 4.5
