"""A snapshot's active rows, put in an order that depends on the operator's keys alone (L10).

From here on the planner names a row by its *index* in these tables, and a page by its *page code*: the indexes of its
site, keyword and locality, packed as a page id packs their row ids. Sorting page codes puts a site's pages for one
keyword side by side, with nearby places next to each other.
"""

import numpy as np

from links.arrays import Hashes, Ints, by_id, hash_texts, mix
from links.graph import ids
from links.graph.snapshot import Branches, Keywords, Localities, Sites, Snapshot, with_no_locality_first
from links.plan.geo import Points, hilbert_index

NOWHERE = 0  # The index of the locality that stands for "none" on a national keyword's page.


def pair(first: Ints, second: Ints | int) -> Ints:
    """Join two indexes into one sortable integer. It is negative, and so matches nothing, if either is -1."""
    return (first << 32) | second


def unpair(pairs: Ints) -> tuple[Ints, Ints]:
    """Split what `pair` joined."""
    return pairs >> 32, pairs & 0xFFFFFFFF


def position_of(table: Sites | Branches | Localities) -> Points:
    """Return the latitudes and longitudes of a table's rows."""
    return Points(table.latitude, table.longitude)


class ActiveCatalogue:
    """The sites, branches, keywords and localities that take part in a build, with a hash of each one's key."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.options = snapshot.options

        sites = snapshot.sites.take(snapshot.sites.active)
        self.sites = sites.take(_order_by(sites.is_directory, sites.key))

        branches = snapshot.branches.take(self.site_index(snapshot.branches.customer) >= 0)
        self.branches = branches.take(_order_by(self.site_index(branches.customer), branches.key))
        self.branch_customer = self.site_index(self.branches.customer)
        self.branch_counts: Ints = np.bincount(self.branch_customer, minlength=len(self.sites))  # Per site.

        keywords = snapshot.keywords.take(snapshot.keywords.active)
        self.keywords = keywords.take(_order_by(keywords.category, keywords.key))

        places = snapshot.localities.take(snapshot.localities.active)
        places = places.take(_order_by(hilbert_index(position_of(places)), places.key))
        self.localities = with_no_locality_first(places)

        self.site_hash = mix(hash_texts(self.sites.key), self.sites.is_directory)
        self.keyword_hash = hash_texts(self.keywords.key)
        self.locality_hash = hash_texts(self.localities.key)

    def site_index(self, row_ids: Ints) -> Ints:
        """Return the index of each of these sites, or -1 for one that is not active."""
        return _index_of(self.sites, row_ids)

    def branch_index(self, row_ids: Ints) -> Ints:
        """Return the index of each of these branches, or -1 for one that is closed or whose customer is not active."""
        return _index_of(self.branches, row_ids)

    def keyword_index(self, row_ids: Ints) -> Ints:
        """Return the index of each of these keywords, or -1 for one that is not active."""
        return _index_of(self.keywords, row_ids)

    def locality_index(self, row_ids: Ints) -> Ints:
        """Return the index of each of these localities, or -1 for one that is not active."""
        return _index_of(self.localities, row_ids)

    def page_ids(self, codes: Ints) -> Ints:
        """Turn page codes into the page ids that are stored."""
        return ids.pack(
            self.sites.id[ids.site_of(codes)],
            self.keywords.id[ids.keyword_of(codes)],
            self.localities.id[ids.locality_of(codes)],
        )

    def page_codes(self, page_ids: Ints) -> Ints:
        """Turn page ids into page codes. Their sites, keywords and localities must be active."""
        site, keyword, locality = ids.unpack(page_ids)
        return ids.pack(self.site_index(site), self.keyword_index(keyword), self.locality_index(locality))

    def page_hashes(self, codes: Ints) -> Hashes:
        """Hash pages by the operator's keys, so that a page has the same hash whatever its row ids."""
        return mix(
            self.site_hash[ids.site_of(codes)],
            self.keyword_hash[ids.keyword_of(codes)],
            self.locality_hash[ids.locality_of(codes)],
        )


def _order_by(*columns: np.ndarray) -> Ints:
    """Return the indexes that sort rows by these columns, the first column counting most."""
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    return np.array(sorted(range(len(rows)), key=rows.__getitem__), np.int64)


def _index_of(table: Sites | Branches | Keywords | Localities, row_ids: Ints) -> Ints:
    """Return the index in the table of each row id, or -1 where the table lacks it."""
    # Counting from 1 leaves 0 for the ids that the table lacks. Clipping takes any other id to the 0 at either end.
    one_based = np.append(by_id(table.id, np.arange(1, len(table) + 1)), 0)
    return one_based.take(row_ids, mode="clip") - 1
