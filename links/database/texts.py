"""Copies the texts into a snapshot's tables, and their words into content records."""

from collections.abc import Iterable

from django.db.models import Q

from common.domains import site_of_host
from directories.models import FormerDomain, FormerPagesUrl, Site, Text
from directories.pages_urls import host_held
from links.database.content import BuildContent
from links.graph import ids
from links.graph.snapshot import PageTexts, TextLinks, from_rows

TextRow = tuple[int | None, int | None, int | None, str, str]  # A `Text`'s three row ids, words and linked hosts.


def read_texts(of_sites: Q, content: BuildContent) -> tuple[PageTexts, TextLinks]:
    """Return the shared texts and those of the wanted active sites, and add their words to `content`."""
    rows = Text.objects.filter(Q(site=None) | (of_sites & Q(site__status=Site.Status.ACTIVE)))
    return text_tables(rows.values_list("site", "keyword", "locality", "text", "linked_hosts"), content)


def text_tables(rows: Iterable[TextRow], content: BuildContent) -> tuple[PageTexts, TextLinks]:
    """Return these texts as a snapshot holds them, and add their words to `content`."""
    texts, hosts = [], []
    for site, keyword, locality, text, linked_hosts in rows:
        scope = ids.pack(site or 0, keyword or 0, locality or 0)
        texts.append((scope, content.add(text.encode())))
        hosts += [(scope, host) for host in linked_hosts.split()]
    site_ids = site_id_by_domain() if hosts else {}
    links = [(scope, host, site) for scope, host in hosts if (site := site_of_host(host, site_ids))]
    return from_rows(PageTexts, sorted(texts)), from_rows(TextLinks, sorted(links))


def site_id_by_domain() -> dict[str, int]:
    """Return the site that has, or once had, each domain and each host of pages."""
    present = Site.objects.exclude(domain="").values_list("domain", "id")
    former = [*FormerDomain.objects.values_list("domain", "site"), *FormerPagesUrl.objects.values_list("host", "site")]
    with_own_address = Site.objects.filter(hosting=Site.Hosting.PAGES).exclude(pages_url="")
    hosts = {host_held(url): site_id for url, site_id in with_own_address.values_list("pages_url", "id")}
    return dict(former) | hosts | dict(present)
