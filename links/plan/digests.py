"""Hashes of what pages show, and of each page as it was planned. A page whose hashes stand still is not written."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from links.arrays import Columns, Hashes, Ints, by_id, find, hash_texts, mix, runs, sum_runs
from links.graph import ids
from links.graph.dictionary import Dictionary
from links.graph.entries import SHOWN, Entries
from links.graph.hosts import real_websites
from links.graph.indexing import are_bare
from links.graph.shown_branches import web_page_if_elsewhere
from links.plan.catalogue import NOWHERE
from links.plan.network import Network
from links.plan.shown import is_on_page
from links.plan.text_faces import TextFaces


@dataclass(frozen=True, eq=False)
class PageDigests(Columns):
    """Two hashes per page, which tell a build whether the page has changed."""

    face: Ints  # Moves when what a visitor sees does; it drives `lastmod`.
    digest: Ints  # Moves when the face or any spare does.


def _row_hashes(table: Columns, names: str) -> Hashes:
    """Hash each row of a table over the named columns. `names` separates them with spaces."""
    columns = [getattr(table, name) for name in names.split()]
    texts = zip(*(column.tolist() for column in columns if column.dtype == object), strict=True)
    numbers = [
        column.view(np.uint64) if column.dtype == float else column for column in columns if column.dtype != object
    ]
    return mix(hash_texts(map("\0".join, texts)), *numbers)


def _profile_hashes(network: Network, names: str) -> Hashes:
    """Hash these columns of each active site's profile. Where all are empty the hash is 0, as with no profile."""
    profiles = network.snapshot.profiles
    is_filled = np.any([getattr(profiles, name).astype(bool) for name in names.split()], axis=0)
    profiles = profiles.take(is_filled & (network.site_index(profiles.site) >= 0))
    hashes = np.zeros(len(network.sites), np.uint64)
    hashes[network.site_index(profiles.site)] = _row_hashes(profiles, names)
    return hashes


def _address_hashes(network: Network) -> Hashes:
    """Hash where each active site's pages and its own website are. It is 0 with the default address."""
    sites = network.snapshot.sites
    rows = np.flatnonzero((sites.pages_url != "") & (network.site_index(sites.id) >= 0))
    hashes = np.zeros(len(network.sites), np.uint64)
    if len(rows):
        websites = np.array(real_websites(network.snapshot), object)
        hashes[network.site_index(sites.id[rows])] = hash_texts(sites.pages_url[rows] + " " + websites[rows])
    return hashes


def _web_pages(network: Network) -> Hashes:
    """Hash the web page that each branch offers. It is 0 for one that offers none, as with a hidden address."""
    branches = network.branches
    hashes = np.zeros(len(branches), np.uint64)
    rows = np.flatnonzero((branches.web_page != "") & ~branches.hide_address)
    if len(rows):
        offered = partial(web_page_if_elsewhere, Dictionary(network.snapshot))
        pages = np.array(list(map(offered, branches.web_page[rows], branches.customer[rows].tolist())), object)
        hashes[rows] = hash_texts(pages) * (pages != "")
    return hashes


def _branch_details(network: Network) -> Hashes:
    """Hash what pages show of each branch beside its address. A US branch with nothing more to show gets 0.

    So a page that was built before there were branches keeps its face, and with it its `lastmod`.
    """
    branches, texts = network.branches, "name phone hours special_hours"
    has_details = branches.hide_address | ((branches.country != "") & (branches.country != "US"))
    for name in texts.split():
        has_details |= getattr(branches, name) != ""
    measured_from = network.localities.take(np.where(branches.hide_address, network.town, NOWHERE))
    details = mix(
        _row_hashes(branches, f"{texts} country hide_address"), _row_hashes(measured_from, "key latitude longitude")
    )
    return np.where(has_details, details, np.uint64(0))


def _listing_links(network: Network) -> Hashes:
    """Hash where links lead for each branch of a listing, even if nowhere. A customer with pages gets 0."""
    hashes = np.zeros(len(network.branches), np.uint64)
    rows = np.flatnonzero(~network.sites.has_pages[network.branch_customer])
    hashes[rows] = mix(hash_texts(network.listing_links[rows]), 1)
    return hashes


def _chain_pages(network: Network, branch_hashes: Hashes) -> tuple[Ints, Hashes]:
    """Return each chain's localities, packed like page ids with no keyword, and a hash of the branches shown there.

    All of a chain's branches stand under `NO_LOCALITY` too.
    """
    in_chain = np.flatnonzero(network.branch_counts[network.branch_customer] > 1)
    served = network.served_with_pages.take(network.branch_counts[network.served_with_pages.customer] > 1)
    shown = served.take(is_on_page(served, network.own_town))
    branch = np.concatenate([in_chain, shown.branch])
    locality = np.concatenate([np.full(len(in_chain), NOWHERE), shown.locality])
    hashes = mix(branch_hashes[branch], locality == network.own_town[branch])  # Those at home come first.

    places = ids.pack(network.branches.customer[branch], 0, network.localities.id[locality])
    order = np.argsort(places)
    starts, counts = runs(places[order])
    return places[order][starts], sum_runs(hashes[order], counts)


class Faces:
    """Hashes of all that pages show of each site, keyword and locality, indexed by row id.

    What a site shows only on its own pages is kept apart from `site` and `card`, which other sites' pages show too.
    Each later addition is 0 where there is nothing to show, so that an upgrade moves no `lastmod`.
    """

    def __init__(self, network: Network) -> None:
        sites, keywords, localities = network.sites, network.keywords, network.localities
        shown = "key is_national name domain address city state zip latitude longitude rel noindex"
        site = _row_hashes(sites, shown) + _address_hashes(network)
        # A customer's only branch is on all its pages and cards. A chain's branches are each on some.
        is_sole = network.branch_counts[network.branch_customer] == 1
        details = _branch_details(network) + _listing_links(network)
        site[network.branch_customer[is_sole]] += details[is_sole]
        self.site = by_id(sites.id, site)
        self.card = by_id(sites.id, np.where(sites.is_directory, np.uint64(0), _profile_hashes(network, "logo")))

        # The frame is on all a site's pages. The body is on its home, and on a customer's pages that are not lists.
        frame = _profile_hashes(network, "logo brand extra_record")
        body = _profile_hashes(network, "about_record about_plain_links photos_record")
        body += _profile_hashes(network, "booking_url business_type takes_enquiries")
        web_pages = _web_pages(network)
        body[network.branch_customer[is_sole]] += web_pages[is_sole]
        self._frame, self._body = by_id(sites.id, frame), by_id(sites.id, body)
        self._is_directory = by_id(sites.id, sites.is_directory)
        self.is_customer = by_id(sites.id, ~sites.is_directory)
        # All that can change a site's own pages and no other's. While it stays the same, the site need not be planned.
        self.own_inputs = self._frame + self._body
        self._texts = TextFaces(network.snapshot)
        self.own_inputs += self._texts.by_site(len(self.own_inputs))
        # Own towns count whether or not the switch is on: under NOINDEX_WITHOUT_TEXT, IndexNow must hear of them too.
        self._keeps_bare_pages_out = by_id(sites.id, sites.noindex_without_text & ~sites.is_directory)
        self._own_towns = network.own_towns_by_id()
        self.own_inputs += self._keeps_bare_pages_out
        np.add.at(self.own_inputs, network.branches.customer, mix(self._own_towns))

        self.branch = mix(_row_hashes(network.branches, "key address city state zip latitude longitude"), details)
        self._network, self._is_chain = network, by_id(sites.id, network.branch_counts > 1)
        self._chain_places, self._chain_hashes = _chain_pages(network, self.branch + web_pages)

        self.keyword = by_id(keywords.id, _row_hashes(keywords, "key phrase slug category"))
        self.locality = np.zeros(ids.LIST + 1, np.uint64)
        self.locality[localities.id] = _row_hashes(localities, "key name state slug latitude longitude")

    def _of_parts(self, pages: Ints) -> Hashes:
        """Hash what is shown of each page's site, keyword and locality."""
        return (
            self.site[ids.site_of(pages)] + self.keyword[ids.keyword_of(pages)] + self.locality[ids.locality_of(pages)]
        )

    def of(self, pages: Ints) -> Hashes:
        """Hash what each page shows beside its links."""
        site, keyword, locality = ids.unpack(pages)
        is_home = keyword == 0
        has_body = is_home | ((locality != ids.LIST) & ~self._is_directory[site])
        hashes = self._of_parts(pages) + self._frame[site] + self._body[site] * has_body + self._texts.of(pages)
        may_be_noindex = np.flatnonzero(self._keeps_bare_pages_out[site])
        hashes[may_be_noindex] += are_bare(pages[may_be_noindex], self._network.snapshot.texts, self._own_towns)
        if len(self._chain_places):
            # A keyword's list names no branch. A home shows them all, as a national keyword's page does.
            rows = np.flatnonzero(self._is_chain[site] & has_body)
            hashes[rows] += self.of_branches(site[rows], np.where(is_home[rows], ids.NO_LOCALITY, locality[rows]))
        return hashes

    def _of_links(self, source: Ints, target: Ints) -> Hashes:
        """Hash what each link shows of its target. A directory's card for a chain shows one of its branches."""
        hashes, network = self._of_parts(target), self._network
        if self.card.any():
            hashes += self.card[ids.site_of(target)] * self._is_directory[ids.site_of(source)]
        if len(self._chain_places):
            cards = np.flatnonzero(self._is_chain[ids.site_of(target)] & (ids.site_of(source) != ids.site_of(target)))
            branch = network.areas.branch_shown(
                network.site_index(ids.site_of(target[cards])),
                network.site_index(ids.site_of(source[cards])),
                network.locality_index(ids.locality_of(target[cards])),
            )
            hashes[cards] += self.branch[branch]
        return hashes

    def of_branches(self, site: Ints, locality: Ints) -> Hashes:
        """Hash the branches that each chain's pages for a locality show. Any other site gets 0."""
        row, found = find(self._chain_places, ids.pack(site, 0, locality))
        hashes = np.zeros(len(site), np.uint64)
        hashes[found] = self._chain_hashes[row[found]]
        return hashes

    def digest_pages(self, entries: Entries) -> PageDigests:
        """Hash each planned page with its targets in order: once as a visitor sees it, and once with its spares."""
        rows = entries.rows()
        shown = np.where(ids.is_list(entries.page), entries.count, np.minimum(entries.count, SHOWN))
        is_shown = rows.position < np.repeat(shown, entries.count)
        links = self._of_links(np.repeat(entries.page, shown), rows.target[is_shown])
        seen = mix(links + rows.position[is_shown].astype(np.uint64))
        face = mix(sum_runs(seen, shown), self.of(entries.page))
        # Spreading the position over all 64 bits first saves a round of mixing.
        digest = mix(sum_runs(mix(rows.target + rows.position * 0x5851F42D4C957F2D), entries.count), face)
        return PageDigests(face.view(np.int64), digest.view(np.int64))
