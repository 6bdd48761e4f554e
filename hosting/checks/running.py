"""Checks many sites at once, and stores each finding as it comes."""

import ssl
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed

from django.utils import timezone

from directories.domains import clean_domain
from hosting.checks.judging import Judgement, PageCheck
from hosting.models import MOST_DETAIL, Finding, SiteCheck
from links.errors import Refusal
from links.graph.dictionary import PublishedSite
from pages import reader
from pages.block_choice import BlockChoice
from pages.edition import Edition

AT_ONCE = 16


def check_sites(typed_domain: str | None = None) -> Iterator[tuple[PublishedSite, SiteCheck]]:
    """Check every published site that has pages, or the one with this domain. Yield each once it is stored."""
    try:
        edition = reader.current_edition()
    except reader.NothingPublished:
        raise Refusal("Nothing is published yet. Run build_links.") from None
    checks = _checks(edition, typed_domain)
    tls, pool = ssl.create_default_context(), ThreadPoolExecutor(AT_ONCE, "site-check")
    try:
        running = {pool.submit(check.run, tls): check for check in checks}
        for finished in as_completed(running):
            check = running[finished]
            yield check.site, _store(check, finished.result())
    finally:
        pool.shutdown(cancel_futures=True)


def _checks(edition: Edition, typed_domain: str | None) -> list[PageCheck]:
    """Choose a page of each site. It is not the home, which a proxy can get right while it breaks all the rest."""
    sites = edition.dictionary.sites.values() if typed_domain is None else [_site_named(edition, typed_domain)]
    worked = set(SiteCheck.objects.filter(last_worked_at__isnull=False).values_list("site", "domain", "pages_url"))
    checks = []
    for site in sites:
        if site.has_pages and not edition.is_gone(site) and (pages := BlockChoice(edition, site, "/").pages(most=1)):
            url = edition.dictionary.url(pages[0])
            checks.append(PageCheck(edition, site, url, (site.id, site.domain, site.pages_url) in worked))
    if typed_domain is not None and not checks:
        raise Refusal(f"{typed_domain} has no published pages, so there is nothing to check.")
    return checks


def _site_named(edition: Edition, typed: str) -> PublishedSite:
    try:
        domain = clean_domain(typed)
    except ValueError:
        domain = ""
    if domain and (site := edition.dictionary.site_at(domain) or edition.site_on_host(domain)):
        return site
    raise Refusal(f"The published build has no site {typed!r}.")


def _store(check: PageCheck, judgement: Judgement) -> SiteCheck:
    site, now = check.site, timezone.now()
    # Some of the words are a stranger's, and go on to a database and a terminal.
    detail = "".join(character if character.isprintable() else " " for character in judgement.detail)
    values = {
        "domain": site.domain,
        "pages_url": site.pages_url,
        "url": check.url,
        "finding": judgement.finding,
        "detail": " ".join(detail.split())[:MOST_DETAIL],
        "checked_at": now,
    }
    if judgement.finding is Finding.WORKING:
        values["last_worked_at"] = now
    elif not check.worked_before:
        values["last_worked_at"] = None  # It may have worked at an address that the site has left.
    return SiteCheck.objects.update_or_create(site_id=site.id, defaults=values)[0]
