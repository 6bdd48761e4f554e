"""Renders a page as the next build would, with a text that is not saved yet. Nothing is stored or published."""

import base64
import logging
import re
from dataclasses import dataclass, field, replace
from urllib.parse import unquote, urlsplit

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from directories.domains import clean_domain
from directories.models import StoredImage, Text
from directories.models.texts import hosts_of_text, text_key
from links.arrays import Ints, among, by_id, distinct
from links.database.catalogue import take_snapshot
from links.database.content import BuildContent
from links.database.texts import text_tables
from links.errors import describe
from links.graph import ids, urls
from links.graph.dictionary import Dictionary, PublishedSite
from links.graph.page_texts import chosen_rows, fits
from links.graph.resolver import resolve
from links.graph.snapshot import PageTexts, Snapshot, TextLinks
from links.nightly.build import snapshot_to_publish
from links.pagestore.withdrawn import WithdrawnFromBuild, current_document
from links.plan.network import Network
from links.plan.planner import pages_of_sites
from links.plan.trace import trace_pages
from pages import templates
from pages.content import page_context
from pages.edition import Edition
from pages.origins import CANONICAL
from pages.views import ASSETS

logger = logging.getLogger(__name__)

RIVALS_NAMED = 5
WIDEST_IMAGE = 800

NO_PAGE = (
    "No page would show this text. A site has pages only while it is active, and only for its own keywords in the "
    "localities that it serves or lists. You can save the text all the same."
)
NOT_PRINTED = "This site has a template of its own, which leaves texts out. Add {{ text }} to that template."
_OWN_FILE = re.compile(r'\b(href|src)="(/[^"?]*\.\w+)(?:\?[^"]*)?"')
_SRCSET = re.compile(r'\ssrcset="/[^"]*"')


@dataclass
class TextPreview:
    """A page with a draft on it, and how the draft fares against the stored texts."""

    problem: str = ""  # Why there is no page to show, or no text on it.
    url: str = ""
    html: str = ""
    shown_instead: Text | None = None  # The text that this very page takes in place of the draft.
    pages: int = 0  # Those that the draft fits: its site's, or with no site all customers'.
    outranked: int = 0  # How many of them take a more specific text.
    rivals: list[Text] = field(default_factory=list)  # The first few of those texts.
    more_rivals: int = 0

    @property
    def taken(self) -> int:
        return self.pages - self.outranked


class _NoSuchPage(Exception):
    """Its message tells staff why a draft cannot be shown."""


def preview_text(draft: Text, address: str = "") -> TextPreview:
    """Show a draft on the page at `address`, or else on a page that takes it."""
    try:
        return _preview(draft, address)
    except _NoSuchPage as reason:
        return TextPreview(str(reason))
    except Exception as error:  # A rule in LINK_RULES may raise anything, and the form must keep what was typed.
        logger.warning("The preview of a text failed.", exc_info=True)
        return TextPreview(f"The page could not be worked out. {describe(error)}")


def _preview(draft: Text, address: str) -> TextPreview:
    content = BuildContent()
    scope = ids.pack(draft.site_id or 0, draft.keyword_id or 0, draft.locality_id or 0)
    network = Network(_with_draft(take_snapshot(content=content), draft, scope, content))
    dictionary = Dictionary(snapshot_to_publish(network, content), content.read)
    texts = network.snapshot.texts

    sites = np.array([draft.site_id]) if draft.site_id else network.sites.id[~network.sites.is_directory]
    pages = pages_of_sites(network, sites).ids
    pages = pages[fits(scope, pages)]
    taken_scopes = texts.scope[chosen_rows(texts, pages)]
    is_outranked = taken_scopes != scope
    if address:
        page = _page_at(address, scope, dictionary, network)
    elif len(pages):
        page = _likeliest(pages if is_outranked.all() else pages[~is_outranked], dictionary)
    else:
        raise _NoSuchPage(NO_PAGE)

    rivals, shown = distinct(taken_scopes[is_outranked]).tolist(), dictionary.texts.scope_of(page) or 0
    html = _render(network, dictionary, page)
    return TextPreview(
        problem="" if dictionary.text(page).strip() in html else NOT_PRINTED,
        url=dictionary.url(page),
        html=html,
        shown_instead=None if shown == scope else _stored([shown]).first(),
        pages=len(pages),
        outranked=int(is_outranked.sum()),
        rivals=list(_stored(rivals[:RIVALS_NAMED])),
        more_rivals=len(rivals[RIVALS_NAMED:]),
    )


def _with_draft(snapshot: Snapshot, draft: Text, scope: int, content: BuildContent) -> Snapshot:
    """Return the snapshot as it would be once the draft is saved, which may move it from its stored scope."""
    stored = Text.objects.filter(pk=draft.pk).values_list("site", "keyword", "locality")
    replaced = np.array([scope, *(ids.pack(*(part or 0 for part in row)) for row in stored)])
    row = draft.site_id, draft.keyword_id, draft.locality_id, draft.text, hosts_of_text(draft.text)
    new_text, new_links = text_tables([row], content)
    texts = PageTexts.join([snapshot.texts.take(~among(snapshot.texts.scope, replaced)), new_text])
    links = TextLinks.join([snapshot.text_links.take(~among(snapshot.text_links.scope, replaced)), new_links])
    return replace(snapshot, texts=texts.take(np.argsort(texts.scope)), text_links=links)


def _stored(scopes: list[int]) -> QuerySet[Text]:
    keys = [text_key(*ids.unpack(scope)) for scope in scopes]
    return Text.objects.filter(key__in=keys).select_related("site", "keyword", "locality").order_by("id")


def _likeliest(pages: Ints, dictionary: Dictionary) -> int:
    """Return the page for the largest town, on the first site that has any of these pages."""
    localities = dictionary.snapshot.localities
    population = by_id(localities.id, localities.population)
    pages = pages[ids.site_of(pages) == ids.site_of(pages[0])]
    return int(pages[population[ids.locality_of(pages)].argmax()])


def _page_at(address: str, scope: int, dictionary: Dictionary, network: Network) -> int:
    """Return the page at an address that staff have pasted, if the next build has it and the scope fits it."""
    try:
        parts = urlsplit(address if "//" in address else f"//{address}")
        domain = clean_domain(urls.without_preview(parts.hostname or ""))
    except ValueError:
        raise _NoSuchPage(
            f"“{address[:80]}” is not a page's address, such as acme.example/plumber/austin-tx/."
        ) from None
    _, page, problem = resolve(dictionary, domain, unquote(parts.path))
    if page is None:
        raise _NoSuchPage(problem)
    if ids.is_list(page):
        raise _NoSuchPage("That is a home or a list of towns, and those take no text. A home shows the site's “about”.")
    if page not in pages_of_sites(network, np.array([ids.site_of(page)])).ids:
        raise _NoSuchPage(f"The next build would have no page at {dictionary.url(page)}.")
    if not fits(scope, page):
        raise _NoSuchPage(f"{dictionary.url(page)} has another site, keyword or locality than this text.")
    return page


def _render(network: Network, dictionary: Dictionary, page: int) -> str:
    """Plan one page's links, and render it as a server would."""
    trace = trace_pages(network, ids.site_of(page), np.array([page]))
    trace = trace.take(trace.position < network.options.links_per_page)
    targets = tuple(trace.target[np.argsort(trace.position)].tolist())

    now, site = timezone.now().timestamp(), dictionary.sites[ids.site_of(page)]
    withdrawn = WithdrawnFromBuild(current_document(), timezone.localdate(), dictionary)
    edition = Edition(f"0:{now}:".encode(), b"", now, dictionary, withdrawn)
    html = templates.render(site, *page_context(edition, site, edition.links_of(site, page, targets), CANONICAL))
    return _self_contained(html.decode(), withdrawn.branches.as_a_whole(site))


def _self_contained(html: str, site: PublishedSite) -> str:
    """Put the site's style sheets and images into the page, since no server has them yet, and disarm its links."""

    def embedded(reference: re.Match[str]) -> str:
        attribute, path = reference.groups()
        content_type, content = _file(site, path.removeprefix(urls.page_href(site).removesuffix("/")))
        return f'{attribute}="data:{content_type.replace(" ", "")};base64,{base64.b64encode(content).decode()}"'

    html = _OWN_FILE.sub(embedded, _SRCSET.sub("", html))
    return f'{html}<base target="_blank">'  # The frame that shows it may open no window.


def _file(site: PublishedSite, path: str) -> tuple[str, bytes]:
    """Return the type and the content of one of a site's files. An upload is given in a moderate size."""
    if path in ASSETS:
        return ASSETS[path], templates.render(site, path[1:], {"site": site})
    digest = path.removeprefix(urls.IMAGES).partition(".")[0]
    sizes = StoredImage.objects.filter(upload__in=StoredImage.objects.filter(digest=digest).values("upload"))
    image = sizes.filter(width__lte=WIDEST_IMAGE).order_by("-width").first()
    return (image.content_type, bytes(image.content)) if image else ("text/plain", b"")
