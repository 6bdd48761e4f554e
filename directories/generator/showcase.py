"""Gives the demo's catalogue what the generated files lack: uploaded images, listings and pages in a folder."""

import zlib
from random import Random

from django.db.models import Count

from tables import csv_lines

from .. import edits
from ..history import Author
from ..importing import InputFile, import_sheets, read_sheets
from ..models import Customer, Directory, Keyword, Locality
from ..profiles.images import prepare_logo, prepare_photo
from ..stored_images import reference_to
from .pictures import draw_logo, draw_street

PHOTOS = 3
# Each listing's name, website and street. The last two have no web page, and so are only in the full lists.
LISTINGS = [
    ("Finch Brothers", "https://www.finch-brothers.example/about", "18 Mill Rd"),
    ("Gale & Daughters", "gale-and-daughters.example", "204 Orchard Ave"),
    ("Hale Family Business", "", "7 Station St"),
    ("Ivy Lane Co", "", "95 Ivy Ln"),
]


def showcase() -> Customer:
    """Return the customer that the demo shows first: one with a booking page, a form and an address."""
    complete = Customer.objects.filter(status="active", branches__hide_address=False)
    return complete.exclude(booking_url="").exclude(enquiry_email="").order_by("pk")[0]


def largest_chain() -> Customer:
    return Customer.objects.filter(status="active").alias(size=Count("branches")).order_by("-size", "pk")[0]


def first_directory() -> Directory:
    """Return the local directory that the demo shows."""
    return Directory.objects.filter(status="active").order_by("scope", "pk")[0]


def listings_keyword() -> Keyword:
    """Return the keyword of the demo's listings, which is one that its directory carries."""
    keywords, categories = Keyword.objects.filter(scope="local"), first_directory().categories.all()
    return (keywords.filter(category__in=categories) if categories else keywords).order_by("pk")[0]


def add_listings() -> None:
    """Put a few listings at the centre of the demo's directory."""
    directory, phrase = first_directory(), listings_keyword().phrase
    centre = {"latitude": directory.latitude, "longitude": directory.longitude}
    town = Locality.objects.filter(**centre).order_by("pk")[0]
    header = ["id", "name", "website", "address", "city", "state", "keywords", "phone", "hosting"]
    rows = (
        [f"L{n}", *listing, town.name, town.state, phrase, f"(212) 555-010{n}", "listing"]
        for n, listing in enumerate(LISTINGS, 1)
    )
    import_sheets(read_sheets([InputFile("customers.csv", "".join(csv_lines(header, rows)).encode())]), "demo")


def beside_a_website() -> Customer:
    """Return the customer whose pages the demo puts in a folder. It has one branch, and takes enquiries."""
    with_form = Customer.objects.filter(status="active").exclude(enquiry_email="")
    return with_form.alias(size=Count("branches")).filter(size=1).order_by("-pk")[0]


def add_pages_folder() -> None:
    """Move one customer's pages into a folder, as if it had a website of its own."""
    customer = beside_a_website()
    customer.pages_url = f"https://www.{customer.domain}/areas/"
    edits.save(customer, Author("demo", "the demo"))


def add_pictures() -> None:
    """Give a logo to every customer that takes enquiries, and photos to the showcase."""
    random, first = Random("pictures"), showcase()
    for customer in Customer.objects.exclude(enquiry_email="").order_by("pk"):
        hue = zlib.crc32(customer.key.encode()) % 360  # That of its pages.
        logo = [prepare_logo(draw_logo(random, hue))]
        photos = [prepare_photo(draw_street(random, hue)) for _ in range(PHOTOS)] if customer == first else []
        edits.keep_images([logo, *photos])
        customer.logo, customer.photos = reference_to(logo), list(map(reference_to, photos))
        edits.save(customer, Author("demo", "the demo"))
