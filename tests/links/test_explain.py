import io
import itertools
import random
from collections import Counter
from datetime import date

import pytest
from django.core.management import CommandError, call_command

from directories.models import Customer, Directory, Exclusion, Keyword, Locality, OptOut, Pin
from links.graph import ids
from links.models import Link, Page
from links.reports import editions
from links.reports.explain.answers import explain
from links.reports.explain.between import Pair, read_pair
from links.reports.explain.checks import Examiner
from links.reports.explain.pages import NOT_PLANNED, explain_page
from links.reports.explain.questions import Address
from pages import reader
from tests.factories import CustomerFactory, DirectoryFactory, LocalityFactory
from tests.links.admin.helpers import branch_of, save

pytestmark = [pytest.mark.slow, pytest.mark.django_db(databases="__all__", transaction=True)]

GUIDE_PAGE = "https://austin-guide.example/plumber/austin-tx/"


@pytest.fixture(autouse=True)
def fresh_catalogue():
    """Factories leave no history, which is how a process learns that the catalogue has changed."""
    editions._today.cache_clear()


def said(*arguments):
    out = io.StringIO()
    call_command("explain_link", *arguments, stdout=out)
    return out.getvalue()


def verdicts(customer, directory=None, url=""):
    return [link.verdict for link in explain(url, customer, directory).links]


def failures(answer):
    return " ".join(f"{check.text} {check.detail}".strip() for check in answer.today if not check.passed)


def why_not(customer, directory=None, url=""):
    return failures(explain(url, customer, directory).links[0])


def not_in_buda(links):
    return links.locality.name != "Buda"


def never_to_bolt(links):
    return links.target.key != "bolt"


def test_l2_distance_and_radius(cast, build):
    build()
    assert "NO  L2: Dune Plumbing is 182.0 miles away; the radius is 30." in said(
        "--customer", "dune", "--directory", "https://www.austin-guide.example/"
    )
    assert verdicts(cast.dune, cast.national) == [
        "Home Directory links to Dune Plumbing from 4 pages.",
        "Dune Plumbing links to Home Directory from 4 pages.",
    ]


def test_l2_a_distance_just_past_the_radius_does_not_read_as_equal(cast):
    save(branch_of(cast.acme), latitude=30.27 + 30.02 / 69.094)
    assert "30.02 miles away, and Austin Guide lists businesses within 30 miles." in verdicts(cast.acme, cast.local)[0]


def test_p4_categories_and_national_keywords(cast):
    cast.local.categories.set([cast.plumber.category])
    assert "its categories leave out roofing" in why_not(cast.crest, cast.local)
    assert "its category, roofing, is not one" in why_not(cast.crest, url="austin-guide.example/roofer/austin-tx/")
    assert (
        "is a national keyword, and Austin Guide is a local"
        in verdicts(cast.acme, url="austin-guide.example/plumbing-guide")[0]
    )
    assert "one page for the whole country" in explain("acme.example/plumbing-guide/austin-tx/").page.verdict
    assert "does not name the keyword “plumber”" in why_not(cast.crest, url=GUIDE_PAGE)


def test_p1_places_too_far_and_too_small(cast, settings):
    settings.LOCALITIES_PER_CUSTOMER = 3
    LocalityFactory(name="Tiny", latitude=30.4, population=5)
    assert "182.0 miles away; it serves within 25" in failures(explain("acme.example/plumber/dallas-tx/").page)
    assert "only 9.0 miles away, but it serves 3 at most" in failures(explain("acme.example/plumber/tiny-tx/").page)


def test_l1_two_customers(cast):
    assert verdicts(cast.bolt, url="acme.example/plumber/austin-tx/") == [
        "Acme Plumbing and Bolt Plumbing do not link to each other. No customer links to another customer."
    ]


def test_l3_an_opt_out_is_withdrawn_at_once_and_gives_its_dates(cast, build):
    record = build()
    save(
        OptOut(
            customer=cast.acme,
            direction="inbound",
            starts_on=date(2020, 1, 2),
            ends_on=date(2999, 3, 4),
        )
    )
    inbound, outbound = explain(GUIDE_PAGE, cast.acme).links
    assert failures(inbound) == (
        "Acme Plumbing has opted out of links from all directories. In force from 2 January 2020 until 4 March 2999."
    )
    assert all(check.passed for check in inbound.published)
    assert f"Published build {record.pk}:" in said(GUIDE_PAGE, "--customer", "Acme Plumbing")
    assert outbound.is_shown


def test_l3_an_opt_out_that_is_not_in_force_is_mentioned(cast):
    OptOut.objects.create(customer=cast.acme, starts_on=date(2999, 1, 1))
    OptOut.objects.create(customer=cast.acme, ends_on=date(2020, 1, 1))
    answer = said(GUIDE_PAGE, "--customer", "acme")
    assert "An opt-out ended on 1 January 2020. An opt-out starts on 1 January 2999" in answer
    assert "NO " not in answer


def test_today_and_the_published_build_when_they_differ(cast, build):
    build()
    save(cast.local, radius_miles=200)
    [inbound, _] = explain("", cast.dune, cast.local).links
    assert inbound.outlook == "The next build shows it on 3 pages."
    assert "the radius is 30." in inbound.published[0].text
    build()
    assert explain("", cast.dune, cast.local).links[0].published == []
    save(cast.local, radius_miles=30)
    assert explain("", cast.dune, cast.local).links[0].outlook == "The next build removes it."


def test_a_customer_added_since_the_build(cast, build):
    build()
    newcomer = save(CustomerFactory(categories=["roofing"]), name="New Roofs")
    [inbound, _] = explain("", newcomer, cast.local).links
    assert inbound.outlook == "The next build shows it on 3 pages."
    assert "added after this build" in inbound.published[0].text


def test_quits_pauses_and_exclusions(cast, build):
    build()
    save(cast.bolt, status="quit")
    save(cast.national, status="paused")
    save(cast.drains, status="paused")
    save(Exclusion(customer=cast.acme, keyword=cast.plumber))
    save(Exclusion(customer=cast.crest, locality=cast.buda))
    assert verdicts(cast.bolt, cast.local) == [
        "Austin Guide no longer links to Bolt Plumbing. Bolt Plumbing is no longer a customer.",
        "Bolt Plumbing no longer links to Austin Guide. Bolt Plumbing is no longer a customer.",
    ]
    assert verdicts(cast.dune, cast.national)[0].endswith("only until the next update. Home Directory is paused.")
    assert "“drain cleaning” is paused." in explain("acme.example/drain-cleaning/").page.verdict
    assert verdicts(cast.acme, url=GUIDE_PAGE)[0].endswith("“plumber” is excluded for Acme Plumbing.")
    assert (
        explain("crest.example/roofer/buda-tx/").page.verdict
        == "This page has been taken down. Buda, TX is excluded for Crest Roofing."
    )


def test_a_code_rule_is_named(cast, settings):
    settings.LINK_RULES = [f"{__name__}.not_in_buda", f"{__name__}.never_to_bolt"]
    assert why_not(cast.bolt, url=GUIDE_PAGE) == f"The rule {__name__}.never_to_bolt refuses it."
    assert "not_in_buda allows it on 6 of 9 pages" in said("--customer", "acme", "--directory", "austin-guide")


def test_l9_losing_the_slot_to_pins_reserved_pages_and_the_draw(cast, build):
    rivals = [CustomerFactory(key=f"rival-{n}", categories=["plumbing"]) for n in range(18)]
    for rival in rivals[:2]:
        Pin.objects.create(customer=rival, directory=cast.local)
    build()
    answers = [explain(GUIDE_PAGE, customer).links[0] for customer in (*rivals, cast.acme, cast.bolt)]
    standings = ("links to", "is in reserve", "is not among them")
    assert [sum(words in answer.verdict for answer in answers) for words in standings] == [6, 6, 8]
    assert "featured ones first and the rest by a draw" in explain(GUIDE_PAGE).page.verdict
    texts = [answer.today[-1].text for answer in answers]
    assert "It is pinned on this directory." in texts[0]
    reserved = sum("This is its reserved page." in text for text in texts[2:])
    assert reserved
    [last] = [text for text in texts if "number 20 of 20" in text]
    assert f"Ahead of it: 2 pinned, {reserved} whose reserved page this is, {17 - reserved} that won the draw." in last


def test_a_stored_link_that_the_planner_does_not_repeat_is_given_no_reason(cast, build):
    build()
    source, target = (ids.pack(site.pk, cast.plumber.pk, cast.austin.pk) for site in (cast.local, cast.dune))
    Link.objects.filter(source=source, position=0).update(target=target)
    damaged, customer, ring, *_ = explain(GUIDE_PAGE).page.links
    assert damaged.reason == NOT_PLANNED
    assert customer.reason.startswith("A customer that it lists, ")
    assert ring.reason == "The next page on the ring through the site"


def test_a_page_lists_what_it_shows_now_and_who_links_to_it(cast, build):
    CustomerFactory.create_batch(8, categories=["plumbing"])
    build()
    names = editions.published().dictionary
    first = explain(GUIDE_PAGE).page.links[0]
    save(OptOut(customer=Customer.objects.get(domain=first.url.split("/")[2])))
    page, served = explain(GUIDE_PAGE).page, reader.find_url(GUIDE_PAGE).page
    for state, targets in {"shown": served.shown, "spare": served.spares, "withdrawn": served.withdrawn}.items():
        assert targets
        assert [link.url for link in page.links if link.state == state] == list(map(names.url, targets))
    stored = {(names.url(link.source), link.position + 1) for link in Link.objects.filter(target=served.id)}
    assert {(link.url, link.position) for link in page.inbound} == stored


@pytest.mark.parametrize(
    "address",
    [
        " WWW.Acme-Pipes.example/Plumber/Austin-TX?utm=1#top ",
        "http://acme-pipes.example.localhost:8000/plumber/austin-tx/",
        "https://acme.example/plumber/austin-tx/",
    ],
)
def test_an_address_as_people_paste_it(cast, address):
    save(cast.acme, domain="acme-pipes.example")
    assert explain(address).page.url == "https://acme-pipes.example/plumber/austin-tx/"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give a page's address"),
        (["--customer", "acme"], "Give a page's address"),
        (["--customer", "nobody", "--directory", "austin-guide"], "No customer has the id, domain or name “nobody”"),
        (["--customer", "twin", "--directory", "austin-guide"], "More than one customer"),
        (["http://[oops"], "is not the address of a page"),
        (["acme.example/plumber/atlantis/"], "No locality has the slug “atlantis”"),
        (["acme.example/a/b/c/"], "This one is longer"),
        ([GUIDE_PAGE, "--directory", "home-directory"], "not on Home Directory"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(cast, arguments, message):
    CustomerFactory.create_batch(2, name="Twin")
    with pytest.raises(CommandError, match=message):
        said(*arguments)


@pytest.mark.parametrize("seed", range(3))
def test_every_explanation_agrees_with_what_the_build_stored(cast, build, settings, seed):
    draw = random.Random(seed)
    settings.LINK_RULES = [f"{__name__}.not_in_buda", f"{__name__}.never_to_bolt"][:seed]
    LocalityFactory(name="Northern", latitude=30.8)  # Some customers get enough pages to fill their own slots.
    for number in range(6):
        DirectoryFactory(
            key=f"d{number}", latitude=30 + draw.random(), categories=draw.choice([[], ["plumbing"], ["roofing"]])
        )
    for number in range(16):
        categories = draw.choice([[], ["plumbing"], ["plumbing"], ["plumbing", "roofing"]])
        CustomerFactory(
            key=f"c{number}", latitude=30 + draw.random() * 0.9, weight=draw.choice([1, 3]), categories=categories
        )
    customers, directories = list(Customer.objects.order_by("id")), list(Directory.objects.order_by("id"))
    for customer in draw.sample(customers, 4):
        Pin.objects.create(customer=customer, directory=draw.choice(directories))
        Exclusion.objects.create(customer=draw.choice(customers), keyword=cast.drains)
        Exclusion.objects.create(customer=draw.choice(customers), locality=cast.austin)
        direction, directory = draw.choice(["inbound", "outbound"]), draw.choice([None, cast.national])
        OptOut.objects.create(customer=draw.choice(customers), direction=direction, directory=directory)
    build()

    published = editions.published()
    ask, stored = Examiner(published, is_today=False), Counter()
    for link in Link.objects.filter(external=True):
        ends = ids.site_of(link.source), ids.site_of(link.target)
        keyword, locality = ids.keyword_of(link.source), ids.locality_of(link.source)
        for where in ((0, ids.LIST), (keyword, ids.LIST), (keyword, locality)):
            stored[(*ends, *where, link.position < 8)] += 1
    places = list(
        itertools.product(
            Keyword.objects.values_list("id", flat=True), [0, *Locality.objects.values_list("id", flat=True)]
        )
    )
    for customer, directory, inbound in itertools.product(customers, directories, (True, False)):
        for where in [
            (0, ids.LIST),
            (cast.plumber.pk, draw.choice([ids.LIST, cast.round_rock.pk])),
            draw.choice(places),
        ]:
            pair = Pair(customer.pk, directory.pk, inbound, *where)
            reading = read_pair(pair, ask)
            assert [reading.shown, reading.spare] == [
                stored[(*pair.ends, *where, is_shown)] for is_shown in (True, False)
            ]
            assert bool(reading.cause) != bool(reading.shown)

    pages = set(Page.objects.values_list("id", flat=True))
    for site in (*customers, *directories):
        for where in [(0, ids.LIST), (cast.roofer.pk, ids.LIST), *draw.sample(places, 3)]:
            page = ids.pack(site.pk, *where)
            assert all(check.passed for check in explain_page(Address(page), published, None, None).today) == (
                page in pages
            )
