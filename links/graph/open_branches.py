"""Which of a build's branches each page and link shows, now that some have closed or have hidden their addresses.

Page views, "Why?" and the audit all ask here.
"""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import chain
from typing import Any, Self

from common.distance import great_circle_miles
from links.graph import ids
from links.graph.branches import BuiltBranch
from links.graph.dictionary import Dictionary, PublishedSite
from links.graph.listing_links import OutsideUrl
from links.graph.shown_branches import Position, ShownBranch, ShownBranches


class OpenBranches:
    """A build's branches less those that have closed since. A branch that opened after the build is unknown here.

    Arguments named `customer`, `directory` and `locality` are row ids. Everything is worked out when first asked for.
    """

    def __init__(
        self, dictionary: Dictionary, shown: ShownBranches, closed: set[int], excluded: set[tuple[int, int]]
    ) -> None:
        """`closed` holds branches' ids, and `excluded` pairs of a customer and a locality that it excludes."""
        self._dictionary, self._index, self._shown = dictionary, dictionary.branches, shown
        self._closed, self._excluded = closed, excluded
        # The customers that have lost a branch since the build, and those that have lost them all.
        self.reduced, self.emptied = self._index.customers_with(closed)
        # The listings that are in some full list without a link, and those of them whose cards may show another
        # branch than the build did, and so may have lost a link.
        self.with_unlinked_branch = shown.listing_links.with_unlinked_branch
        self.unsettled = self.with_unlinked_branch & (self.reduced | shown.newly_hidden())

        self._sole: dict[int, ShownBranch] = {}
        self._unserved: dict[int, set[int]] = {}
        self._own_towns: dict[int, set[int]] = {}
        self._open_order: dict[tuple[int, int], list[BuiltBranch]] = {}
        self._planned_order: dict[tuple[int, int], list[BuiltBranch]] = {}
        self._nearest_page: dict[int, int] = {}

    @classmethod
    def as_built(cls, dictionary: Dictionary) -> Self:
        """Return a build's branches with nothing withdrawn, for reports on links. They show no special hours."""
        return cls(dictionary, ShownBranches(dictionary, set(), date.max), set(), set())

    def has_lost_page(self, customer: int, locality: int) -> bool:
        """Tell whether every branch that served a customer's page has closed."""
        return customer in self.reduced and (customer in self.emptied or locality in self.unserved(customer))

    def unserved(self, customer: int) -> set[int]:
        """Return the localities that a chain served only with branches that have closed."""
        if customer not in self._unserved:
            self._unserved[customer] = self._index.of(customer).served_only_by(self._closed)
        return self._unserved[customer]

    def own_towns(self, customer: int) -> set[int]:
        """Return the own towns of a customer's open branches."""
        if customer not in self._own_towns:
            still_open = (branch for branch in self._index.of(customer).all if branch.id not in self._closed)
            self._own_towns[customer] = set(map(self._index.own_town_of, still_open)) - {ids.NO_LOCALITY}
        return self._own_towns[customer]

    def has_lost_coverage(self, customer: int, directory: int, locality: int) -> bool:
        """Tell whether closed branches leave a customer none to show in its links with a directory (P3, L2)."""
        if customer not in self.reduced or self._branch_of_link(customer, directory, locality):
            return False
        return any(self._covered(directory, self._index.of(customer).serving(locality)))

    def has_lost_web_page(self, customer: int, directory: int, locality: int) -> bool:
        """Tell whether a listing's card now shows a branch with no web page, and so can hold no slot."""
        if customer not in self.unsettled:
            return False
        branch = self._branch_of_link(customer, directory, locality)
        return branch is not None and not self._shown.listing_link(branch)

    def url_of_link(self, source: int, target: int) -> str:
        """Return where a stored link leads: to a page, or to the web page of a listing's shown branch.

        For a link that has been withdrawn, or that an earlier build had, another branch may have to stand in.
        """
        customer, _, locality = ids.unpack(target)
        if self._dictionary.sites[customer].has_pages:
            return self._dictionary.url(target)
        directory = ids.site_of(source)
        shown = self._branch_of_link(customer, directory, locality)
        planned = self._covered(directory, self._as_planned(customer, locality))
        branches = chain([shown] if shown else [], planned, self._index.of(customer).all)
        return OutsideUrl(next(filter(None, map(self._shown.listing_link, branches)), ""))

    def localities_of_closed(self, customer: int) -> set[int]:
        """Return the localities that a chain's closed branches served."""
        branches = self._index.of(customer)
        closed = [branch for branch in branches.all if branch.id in self._closed]
        return {locality for branch in closed for locality in branches.served_by(branch)}

    def count(self, customer: int, locality: int = ids.NO_LOCALITY) -> int:
        """Return how many branches belong on a customer's page. With no locality, that is all its open ones."""
        return 1 if self._sole_branch(customer) else len(self._branches_of_page(customer, locality))

    def on_page(self, customer: int, locality: int, most: int | None = None) -> list[ShownBranch]:
        """Return the branches that a customer's page shows, up to `most`. The first stands for the customer there.

        A local page shows those whose own town it is, or else the nearest that serves it, and then any that no other
        page shows. A page with no locality shows them all.
        """
        if sole := self._sole_branch(customer):
            return [sole]
        return [self._shown.of(branch) for branch in self._branches_of_page(customer, locality)[:most]]

    def on_link(self, customer: int, directory: int, locality: int) -> ShownBranch | None:
        """Return the branch that stands for a customer in a published link with a directory, if it has one left."""
        if sole := self._sole_branch(customer):
            return sole
        branch = self._branch_of_link(customer, directory, locality)
        return self._shown.of(branch) if branch else None

    def position_on_link(self, customer: int, directory: int, locality: int) -> Position | None:
        """Return where `on_link`'s branch is measured from, without the cost of making that branch ready to show."""
        branches = self._index.of(customer).all
        branch = branches[0] if len(branches) == 1 else self._branch_of_link(customer, directory, locality)
        return self._shown.position(branch) if branch else None

    def as_a_whole(self, site: PublishedSite) -> PublishedSite:
        """Return one of `Dictionary.sites` as its home shows it: at its only open branch, or else with no address."""
        if site.is_directory or self.count(site.id) != 1:
            return site
        return self.on_page(site.id, ids.NO_LOCALITY)[0].site

    def _sole_branch(self, customer: int) -> ShownBranch | None:
        """Return the branch of a customer that is no chain, if it is open. Most page views need nothing more."""
        sole = self._sole.get(customer)
        if not sole:
            branches = self._index.of(customer).all
            if len(branches) == 1 and branches[0].id not in self._closed:
                sole = self._sole[customer] = self._shown.of(branches[0])
        return sole

    def _branch_of_link(self, customer: int, directory: int, locality: int) -> BuiltBranch | None:
        """Return the first open branch that serves a locality and that the directory covers."""
        if not self._dictionary.snapshot.options.rules:
            return next(self._covered(directory, self._in_order(customer, locality)), None)
        # Rules as code allowed the link for one branch, and might refuse it for another. Only a build can ask them.
        judged = next(self._covered(directory, self._as_planned(customer, locality)), None)
        return judged if judged and judged.id not in self._closed else None

    def _branches_of_page(self, customer: int, locality: int) -> list[BuiltBranch]:
        branches = self._in_order(customer, locality)
        if locality in (ids.NO_LOCALITY, ids.LIST):
            return branches
        chosen = [branch for branch in branches if branch.own_town == locality] or branches[:1]
        return chosen + [branch for branch in branches[len(chosen) :] if self._joins(branch, locality)]

    def _joins(self, branch: BuiltBranch, locality: int) -> bool:
        """Tell whether a branch is chosen for no page, and this locality is the nearest that it serves."""
        if locality != self._nearest_page_of(branch):
            return False
        served = self._served_by(branch)
        # Outside its own town, a branch can be chosen only by coming first.
        return branch.own_town not in served and all(
            self._in_order(branch.customer, one)[0].id != branch.id for one in served
        )

    def _nearest_page_of(self, branch: BuiltBranch) -> int:
        """Return the nearest locality that a branch serves, and that its customer does not exclude."""
        if not self._shown.is_hidden(branch) and (branch.customer, branch.nearest) not in self._excluded:
            return branch.nearest
        if branch.id not in self._nearest_page:
            position, places = self._shown.position(branch), self._dictionary.localities
            self._nearest_page[branch.id] = min(
                self._served_by(branch),
                key=lambda one: (_miles(position, places[one]), places[one].slug),
                default=ids.NO_LOCALITY,
            )
        return self._nearest_page[branch.id]

    def _served_by(self, branch: BuiltBranch) -> list[int]:
        served = self._index.of(branch.customer).served_by(branch)
        return [locality for locality in served if (branch.customer, locality) not in self._excluded]

    def _in_order(self, customer: int, locality: int) -> list[BuiltBranch]:
        """Return the open branches that serve a locality, in the order in which pages and cards prefer them."""
        if (customer, locality) not in self._open_order:
            serving = self._index.of(customer).serving(locality)
            still_open = [branch for branch in serving if branch.id not in self._closed]
            self._open_order[customer, locality] = self._ranked(still_open, locality, self._shown.position)
        return self._open_order[customer, locality]

    def _as_planned(self, customer: int, locality: int) -> list[BuiltBranch]:
        """Return the branches that serve a locality as `links.plan.areas` ranked them, closed ones included."""
        if (customer, locality) not in self._planned_order:
            serving = self._index.of(customer).serving(locality)
            self._planned_order[customer, locality] = self._ranked(serving, locality, self._shown.planned_position)
        return self._planned_order[customer, locality]

    def _ranked(
        self, branches: list[BuiltBranch], locality: int, position: Callable[[BuiltBranch], Position]
    ) -> list[BuiltBranch]:
        """Put first the branches whose own town a locality is, then the nearest. Equals stay in order of key."""
        place = self._dictionary.localities.get(locality)
        if not place:
            return branches
        return sorted(branches, key=lambda branch: (branch.own_town != locality, _miles(position(branch), place)))

    def _covered(self, directory: int, branches: list[BuiltBranch]) -> Iterator[BuiltBranch]:
        """Yield the branches that are in a directory's country and, unless it is national, in its radius."""
        site, radius = self._dictionary.sites[directory], self._dictionary.radii.get(directory)
        for branch in branches:
            in_country = not site.country or not branch.country or site.country == branch.country
            if in_country and (radius is None or _miles(site, branch) <= radius):
                yield branch


def _miles(one: Any, other: Any) -> float:
    """Return the miles between two places, rounded as the planner rounds them, so that ties and limits agree."""
    return round(great_circle_miles(one, other), 9)
