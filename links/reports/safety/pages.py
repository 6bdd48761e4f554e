"""Works out a network's pages from its services and reach, and judges each. It reads no `Page` or `Link` row.

Rules as code are not asked, so a directory's page that they would empty is still counted.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from django.conf import settings
from scipy.sparse import csr_array

from links.arrays import Columns, Flags, Ints, distinct, expand
from links.graph import ids
from links.graph.indexing import are_bare
from links.graph.page_texts import has_own_text
from links.plan.catalogue import pair, unpair
from links.plan.network import Network, Reach, Services

TOPICS_AT_ONCE = 10_000  # A *topic* is one keyword of one site. This bounds the memory that their pages take.
_UNMARKED = 1 << 32  # A page's total has its businesses below this bit, and its unmarked partners from it on.


@dataclass(frozen=True, eq=False)
class _Claims(Columns):
    """Each row adds its `amount` to a topic's pages in a run of `Network.areas`."""

    topic: Ints  # The indexes of a site and a keyword, as `pair` joins them.
    first_locality: Ints
    page_count: Ints
    amount: Ints


@dataclass(frozen=True, eq=False)
class JudgedPages(Columns):
    """Keyword pages, grouped by topic."""

    topic: Ints
    id: Ints
    is_indexable: Flags
    lacks_text: Flags  # It is indexable, and has no text of its own.
    is_bare: Flags  # It is a customer's, and “Noindex without text” keeps it out or would do so.
    is_unmarked: Flags  # The rules let it give or get a link between sites that has no `rel`.


def judged_pages(network: Network, wanted: Flags) -> Iterator[JudgedPages]:
    """Yield the pages of the sites that `wanted` flags, whole topics at a time."""
    claims, shared = _claims(network, wanted), _keywords_of_unmarked_directories(network)
    if not len(claims):
        return
    topics, row = np.unique(claims.topic, return_inverse=True)
    distinct_runs, column = np.unique(pair(claims.first_locality, claims.page_count), return_inverse=True)
    run, area_row = expand(*unpair(distinct_runs))
    # Topics by runs, times runs by localities, is topics by localities: one cell for each page.
    runs_of_topics = csr_array((claims.amount, (row, column)))
    localities_of_runs = csr_array((np.ones(len(run), np.int64), (run, network.areas.locality[area_row])))
    for start in range(0, len(topics), TOPICS_AT_ONCE):
        cells = (runs_of_topics[start : start + TOPICS_AT_ONCE] @ localities_of_runs).tocoo()
        yield _judge(network, topics[start + cells.row], cells.col, cells.data, shared)


def _is_unmarked(network: Network) -> Flags:
    """Flag the sites whose links get no `rel` from the site itself or from LINK_REL."""
    return (network.sites.rel == "") & (not settings.LINK_REL)


def _claims(network: Network, wanted: Flags) -> _Claims:
    """List what gives the wanted sites their pages (P2, P4), and what gives those pages unmarked links (L2, L3)."""
    wanted = wanted & network.sites.has_pages
    services, reach, unmarked = network.services, network.reach, _is_unmarked(network)
    customer, keyword = services.customer[reach.service], services.keyword[reach.service]
    is_unmarked_link = unmarked[customer] & unmarked[reach.directory] & (reach.links_in | reach.links_out)
    if_unmarked = np.where(is_unmarked_link, _UNMARKED, 0)

    def claims(rows: Services | Reach, topic: Ints, amount: Ints) -> _Claims:
        is_wanted = wanted[unpair(topic)[0]] & (amount > 0)
        return _Claims(topic, rows.first_locality, rows.page_count, amount).take(is_wanted)

    to_customers = np.where(reach.links_in, 1 + if_unmarked, 0)
    is_partly_linked = network.has_unlinked_branch[customer] & reach.links_in

    def where_linked(rows: Ints) -> _Claims:
        """Claim page by page for a listed chain, since a branch with no web page gives a directory none (P4)."""
        owner, area_row = expand(reach.first_locality[rows], reach.page_count[rows])
        row = rows[owner]
        is_linked = network.has_target(reach.directory[row], customer[row], network.areas.locality[area_row])
        topic = pair(reach.directory[row], keyword[row])
        return _Claims(topic, area_row, np.ones_like(area_row), to_customers[row]).take(is_linked)

    return _Claims.join(
        [
            claims(services, pair(services.customer, services.keyword), np.ones(len(services), np.int64)),
            claims(reach, pair(customer, keyword), if_unmarked),
            claims(reach, pair(reach.directory, keyword), np.where(is_partly_linked, 0, to_customers)),
            where_linked(np.flatnonzero(is_partly_linked & wanted[reach.directory])),
        ]
    )


def _keywords_of_unmarked_directories(network: Network) -> Flags:
    """Flag the keywords for which two unmarked directories have pages, and so may link to each other (L6)."""
    listed = network.reach.take(network.reach.links_in & _is_unmarked(network)[network.reach.directory])
    _, keyword = unpair(distinct(pair(listed.directory, network.services.keyword[listed.service])))
    return np.bincount(keyword, minlength=len(network.keywords)) > 1


def _judge(network: Network, topic: Ints, locality: Ints, total: Ints, shared_keywords: Flags) -> JudgedPages:
    sites, texts = network.sites, network.snapshot.texts
    site, keyword = unpair(topic)
    pages = ids.pack(sites.id[site], network.keywords.id[keyword], network.localities.id[locality])
    is_directory = sites.is_directory[site]

    is_bare = ~is_directory & are_bare(pages, texts, network.own_towns_by_id())
    is_kept_out = is_bare & (sites.noindex_without_text[site] | settings.NOINDEX_WITHOUT_TEXT)
    is_thin = is_directory & (total & (_UNMARKED - 1) < settings.NOINDEX_BELOW_BUSINESSES)
    is_indexable = ~(sites.noindex[site] | is_kept_out | is_thin)
    with_other_directories = is_directory & _is_unmarked(network)[site] & shared_keywords[keyword]
    return JudgedPages(
        topic,
        pages,
        is_indexable,
        lacks_text=is_indexable & ~has_own_text(texts, pages),
        is_bare=is_bare,
        is_unmarked=(total >= _UNMARKED) | with_other_directories,
    )
