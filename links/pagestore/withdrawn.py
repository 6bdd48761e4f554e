"""The withdrawn set: the quits, opt-outs, exclusions, closed branches and hidden addresses that apply with no build.

It is derived from the catalogue alone, so no build, rollback or refill can bring a withdrawn link back. For the same
reason it carries the aliases of renamed rows, which must outlive a rollback too.
"""

import hashlib
from collections.abc import Collection, Iterable
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from directories.history import lock_catalogue
from directories.models import Branch, Customer, Exclusion, FormerDomain, FormerPagesUrl, FormerSlug, OptOut, Site
from links.graph import ids
from links.graph.formats import Format
from links.graph.hosts import HostUse, uses_by_host
from links.graph.urls import page_url
from links.pagestore import page_store
from links.pagestore.base import WITHDRAWN, WITHDRAWN_STAMP

if TYPE_CHECKING:
    from links.graph.dictionary import Dictionary

# The document holds lists of rows. Raise the number with any new list or column. A new column goes at the end of
# its row's class, with a default. A list that an older document lacks reads as empty.
FORMAT = Format("The withdrawn set", 3)

ALL_DIRECTORIES = 0
TRIES = 5  # At writing the set while others do.


class ExclusionRow(NamedTuple):
    """A keyword or a locality that a customer must have no page for. The one that it does not name is 0."""

    customer: int
    keyword: int
    locality: int


class OptOutRow(NamedTuple):
    """An opt-out with its dates, so that it starts and ends at midnight with no write to the store."""

    customer: int
    directory: int  # Or `ALL_DIRECTORIES`.
    direction: str
    starts_on: str | None  # As in 2026-03-31, which sorts as dates do.
    ends_on: str | None

    def is_in_force(self, day: date) -> bool:
        today = day.isoformat()
        has_started = self.starts_on is None or self.starts_on <= today
        has_ended = self.ends_on is not None and self.ends_on < today
        return has_started and not has_ended


class Withdrawn:
    """The published set as it applies on one day. What a closed branch takes away is for `WithdrawnFromBuild`."""

    def __init__(self, document: bytes, day: date) -> None:
        from links.graph.resolver import Aliases

        lists = FORMAT.decode(document)
        excluded = [ExclusionRow(*row) for row in lists.get("exclusions", [])]
        opt_outs = [OptOutRow(*row) for row in lists.get("opt_outs", [])]
        in_force = [row for row in opt_outs if row.is_in_force(day)]

        self.aliases = Aliases(*(dict(lists.get(name, [])) for name in Aliases._fields))
        self.quit: set[int] = set(lists.get("quit", []))
        self.closed_branches: set[int] = set(lists.get("closed_branches", []))
        self.with_closed_branches: set[int] = set(lists.get("with_closed_branches", []))  # Their customers.
        self.hidden_branches: set[int] = set(lists.get("hidden_branches", []))
        self.excluded_keywords = {(row.customer, row.keyword) for row in excluded if row.keyword}
        self.excluded_localities = {(row.customer, row.locality) for row in excluded if row.locality}
        self._excluded_by: dict[int, set[int]] = {}
        for customer, locality in self.excluded_localities:
            self._excluded_by.setdefault(customer, set()).add(locality)
        self.inbound = {(row.customer, row.directory) for row in in_force if row.direction != "outbound"}
        self.outbound = {(row.customer, row.directory) for row in in_force if row.direction != "inbound"}
        # The customers that anything here concerns.
        pairs = self.excluded_keywords | self.excluded_localities | self.inbound | self.outbound
        self.sites = self.quit | {customer for customer, _ in pairs}

    def has_page(self, page: int) -> bool:
        """Say whether a page is withdrawn: its customer has quit, or excludes its keyword or its locality."""
        site = ids.site_of(page)
        return (
            site in self.quit
            or (site, ids.keyword_of(page)) in self.excluded_keywords
            or (site, ids.locality_of(page)) in self.excluded_localities
        )

    def has_link(self, source: int, target: int) -> bool:
        """Say whether a link is withdrawn: its target is, or the customer at either end has opted out of it."""
        if self.has_page(target):
            return True
        here, there = ids.site_of(source), ids.site_of(target)
        return here != there and (
            (there, ALL_DIRECTORIES) in self.inbound
            or (there, here) in self.inbound
            or (here, ALL_DIRECTORIES) in self.outbound
            or (here, there) in self.outbound
        )

    def remaining(self, source: int, targets: tuple[int, ...]) -> tuple[int, ...]:
        """Return a page's targets without those that are withdrawn."""
        # Every page view runs this, and few pages touch a site that has withdrawn anything, so rule that out first.
        sites, shift = self.sites, ids.SITE_SHIFT
        if source >> shift not in sites and sites.isdisjoint([target >> shift for target in targets]):
            return targets
        if ids.is_keyword_list(source) and not self.has_page(source):
            # A chain's list has thousands of links, and only their localities differ.
            lost, mask = self.lost_localities(source >> shift), ids.PART_MASK
            return tuple([target for target in targets if target & mask not in lost])
        if source >> shift in sites:
            return tuple(target for target in targets if not self.has_link(source, target))
        return tuple(target for target in targets if target >> shift not in sites or not self.has_link(source, target))

    def lost_localities(self, customer: int) -> set[int]:
        """Return the localities whose pages are withdrawn from a customer that still has others."""
        return self._excluded_by.get(customer, set())


class WithdrawnFromBuild(Withdrawn):
    """The set as it applies to one build, which alone can say what pages and links a closed branch had."""

    def __init__(self, document: bytes, day: date, dictionary: "Dictionary") -> None:
        from links.graph.open_branches import OpenBranches
        from links.graph.shown_branches import ShownBranches

        super().__init__(document, day)
        shown = ShownBranches(dictionary, self.hidden_branches, day)
        self.branches = OpenBranches(dictionary, shown, self.closed_branches, self.excluded_localities)
        self.sites |= self.branches.reduced | self.branches.unsettled

    def has_page(self, page: int) -> bool:
        """Say whether a page is withdrawn: by a quit or an exclusion, or because no open branch serves it."""
        return super().has_page(page) or self.branches.has_lost_page(ids.site_of(page), ids.locality_of(page))

    def has_link(self, source: int, target: int) -> bool:
        """Say whether a link is withdrawn. One to a listing is too, if the branch that is now shown has no web page."""
        return self.has_parted(source, target) or self.branches.has_lost_web_page(
            ids.site_of(target), ids.site_of(source), ids.locality_of(target)
        )

    def has_parted(self, source: int, target: int) -> bool:
        """Say whether two pages may no longer be joined, even by a full list.

        That is so if the target is withdrawn, after an opt-out, or without the branches that the link stood on.
        """
        if super().has_link(source, target):
            return True
        here, there, locality = ids.site_of(source), ids.site_of(target), ids.locality_of(target)
        has_lost_coverage = self.branches.has_lost_coverage
        return here != there and (has_lost_coverage(here, there, locality) or has_lost_coverage(there, here, locality))

    def lost_localities(self, customer: int) -> set[int]:
        excluded = super().lost_localities(customer)
        return excluded | self.branches.unserved(customer) if customer in self.branches.reduced else excluded


def _of(sites: Collection[int] | None, rows: Any, column: str) -> QuerySet:
    """Keep the rows whose `column` is one of these sites, or all if that is `None`."""
    return rows.all() if sites is None else rows.filter(**{f"{column}__in": sites})


def exclusions(sites: Collection[int] | None = None) -> list[ExclusionRow]:
    """Read every exclusion from the catalogue, or those of some sites, in a fixed order."""
    rows = _of(sites, Exclusion.objects, "customer").values_list("customer", "keyword", "locality")
    return sorted(ExclusionRow(customer, keyword or 0, locality or 0) for customer, keyword, locality in rows)


def _opt_outs(sites: Collection[int] | None) -> list[OptOutRow]:
    """Read the opt-outs that are in force or still to come, in a fixed order."""
    not_ended = _of(sites, OptOut.objects.not_ended(timezone.localdate()), "customer").order_by("customer_id", "id")
    rows = not_ended.values_list("customer", "directory", "direction", "starts_on", "ends_on")
    return [
        OptOutRow(customer, directory or ALL_DIRECTORIES, direction, _as_text(starts_on), _as_text(ends_on))
        for customer, directory, direction, starts_on, ends_on in rows
    ]


def _as_text(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _domains(sites: Collection[int] | None) -> list[tuple[str, int]]:
    """Read the former and the present domains of each site that has moved."""
    moves = _of(sites, FormerDomain.objects, "site").values_list("site", "domain", "site__domain", "site__pages_url")
    # A domain stands for its root, where a site with a `pages_url` has no pages.
    return _names((site, former, former if url else present) for site, former, present, url in moves)


def _pages_hosts(sites: Collection[int] | None) -> list[tuple[str, HostUse]]:
    """Read the former and the present homes of each site whose `pages_url` has changed, by host."""
    former = _of(sites, FormerPagesUrl.objects, "site")
    moved = Site.objects.filter(pk__in=former.values("site"), hosting=Site.Hosting.PAGES)
    present = [(page_url(site), site.pk) for site in moved.only("domain", "pages_url")]
    return sorted(uses_by_host(sorted(present) + sorted(former.values_list("url", "site"))).items())


def _names(renamings: Iterable[tuple[int | None, str, str]]) -> list[tuple[str, int]]:
    """Turn (row id, former name, present name) into pairs of a name and its row id, in a fixed order."""
    return sorted(
        {(name, row_id) for row_id, former, present in renamings if row_id for name in (former, present) if name}
    )


def _ids(rows: QuerySet) -> list[int]:
    return sorted(rows.values_list("id", flat=True))


def site_lists(sites: Collection[int] | None = None) -> dict[str, list[Any]]:
    """Read the lists that are about sites, for all of them or for a few. `withdrawn_changes` must know each list."""
    customers, branches = _of(sites, Customer.objects, "id"), _of(sites, Branch.objects, "customer")
    closed = branches.filter(status=Branch.Status.CLOSED, withdrawal_held=False)
    customer_by_closed_branch = dict(closed.values_list("id", "customer"))
    return {
        "quit": _ids(customers.exclude(status=Customer.Status.ACTIVE).filter(withdrawal_held=False)),
        "exclusions": exclusions(sites),
        "opt_outs": _opt_outs(sites),
        "closed_branches": sorted(customer_by_closed_branch),
        "with_closed_branches": sorted(set(customer_by_closed_branch.values())),
        "hidden_branches": _ids(branches.filter(hide_address=True)),
        "domains": _domains(sites),
        "pages_hosts": _pages_hosts(sites),
    }


def current_document() -> bytes:
    """Return the catalogue's withdrawn set, as the store should hold it."""
    slugs = {
        "keyword_slugs": _names(FormerSlug.objects.values_list("keyword", "slug", "keyword__slug")),
        "locality_slugs": _names(FormerSlug.objects.values_list("locality", "slug", "locality__slug")),
    }
    return FORMAT.encode(site_lists() | slugs)


def stamp_of(document: bytes) -> bytes:
    return hashlib.blake2b(document, digest_size=8).hexdigest().encode()


def put_unless_overtaken(document: bytes, seen_stamp: bytes | None) -> bool:
    """Store the set, unless another has been stored since `seen_stamp` was read. That one may withdraw more."""
    records = {WITHDRAWN: document, WITHDRAWN_STAMP: stamp_of(document)}
    return page_store().put_unless_changed(records, WITHDRAWN_STAMP, seen_stamp)


def publish_withdrawn() -> None:
    """Write the catalogue's withdrawn set to the store, unless the store has it already."""
    for _ in range(TRIES):
        if _check_or_write():
            return
    # Withdrawals are coming faster than the whole set can be read, so make them wait for once.
    with transaction.atomic():
        lock_catalogue()
        while not _check_or_write():
            pass


def _check_or_write() -> bool:
    """Say whether the store has the catalogue's set. If not, try to write it.

    The caller then looks again, because a later change may have found nothing to write meanwhile.
    """
    published, stamp = page_store().get(WITHDRAWN, WITHDRAWN_STAMP)
    # A newer set may withdraw things that this release knows nothing of. Replacing it would bring them back.
    FORMAT.refuse_newer_document(published or b"")
    document = current_document()
    if published == document and stamp == stamp_of(document):
        return True
    put_unless_overtaken(document, stamp)
    return False
