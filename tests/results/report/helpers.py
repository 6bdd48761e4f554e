import re
from datetime import timedelta

import lxml.html
from django.urls import reverse
from django.utils import timezone

from links.graph import ids
from results import counts
from results.dialects import upsert, writing
from results.models import CountedDay
from results.report.months import days_of, month_before
from results.report.sharing import make_link

THIS_MONTH = timezone.localdate().replace(day=1)
MONTH = month_before(THIS_MONTH)
BEFORE = month_before(MONTH)


def on(day, month=MONTH):
    return month + timedelta(days=day - 1)


def page_of(cast, site, town=None):
    return ids.pack(site.pk, cast.plumber.pk, (town or cast.austin).pk)


def count_through(*months, but=()):
    with writing():
        upsert(CountedDay, [(str(day),) for month in months for day in days_of(month) if day not in but])


def store(*rows):
    """Store rows of a day, a page, a kind, a directory and a count."""
    counts.store(sorted(((str(day), *key), number) for day, *key, number in rows))


def address_of(customer, month=MONTH):
    token = make_link(customer.pk, "tester")[0].token
    return reverse("results_shared_report", args=[token]) + (f"?month={month:%Y-%m}" if month else "")


def words_in(element):
    return re.sub(r"\s+", " ", " ".join(element.itertext())).strip().replace(" .", ".").replace(" ,", ",")


class Read:
    """A report as its customer reads it."""

    def __init__(self, client, customer, month=MONTH):
        response = client.get(address_of(customer, month))
        assert response.status_code == 200
        self.html = response.content.decode()
        self.page = lxml.html.fromstring(self.html)
        self.text = words_in(self.page.body)
        tiles = self.page.find_class("tile")
        self.tiles = {words_in(tile[0]): [words_in(part) for part in tile[1:]] for tile in tiles}
        self.months = self.page.xpath("//option/@value")

    def table(self, heading):
        rows = self.page.xpath(f"//*[(h2|summary)[starts-with(., '{heading}')]]//tbody/tr")
        return [[words_in(cell) for cell in row] for row in rows]
