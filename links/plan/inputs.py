"""Hashes of all that each site's plan depends on. While they stand still, a night leaves the site alone."""

from dataclasses import dataclass

import numpy as np

from links.arrays import Columns, Flags, Hashes, Ints, hash_texts, mix, runs, sum_runs
from links.graph import ids
from links.plan.digests import Faces
from links.plan.network import Network, Reach, Services


@dataclass(frozen=True, eq=False)
class SiteInputs(Columns):
    """Two hashes for each of the network's sites, which together cover all that its plan depends on."""

    services: Ints  # A customer's services as directories see them, or all those that a directory lists.
    own: Ints  # The rest: what the site shows of itself, the options, and whatever else its links can depend on.

    def together(self) -> Ints:
        return mix(self.services, self.own).view(np.int64)


def site_inputs(network: Network, faces: Faces, snapshot_digest: str) -> SiteInputs:
    """Hash, per site, everything that its plan depends on."""
    sites, reach = network.sites, network.reach
    site = mix(faces.site[sites.id], sites.id, sites.weight)
    service = _service_hashes(network, faces, site)
    services = np.zeros(len(sites), np.uint64)
    np.add.at(services, network.services.customer, service)
    np.add.at(services, reach.directory[reach.links_in], service[reach.service[reach.links_in]])

    options, everything = hash_texts([repr(network.options), snapshot_digest])
    further = np.where(_depends_on_everything(network), everything, options)
    # A customer that a directory does not list links to the pages that other customers give it.
    unlisted = reach.take(np.flatnonzero(reach.links_out & ~reach.listed))
    np.add.at(further, network.services.customer[unlisted.service], mix(services[unlisted.directory]))

    own = mix(site, faces.of(ids.home_of(sites.id)), faces.own_inputs[sites.id], further)
    return SiteInputs(services.view(np.int64), own.view(np.int64))


def _service_hashes(network: Network, faces: Faces, site: Hashes) -> Hashes:
    """Hash each service with its localities and its directories. `site` has a hash for each of the network's sites."""
    services, reach = network.services, network.reach
    places = _running_totals_of_places(network, faces)

    def localities(rows: Services | Reach) -> Hashes:
        return places[rows.first_locality + rows.page_count] - places[rows.first_locality]

    directories = sum_runs(
        mix(site[reach.directory], reach.listed, reach.links_out, reach.pinned, localities(reach)),
        np.bincount(reach.service, minlength=len(services)),
    )
    keyword_id = network.keywords.id[services.keyword]
    customer = site + faces.card[network.sites.id]
    return mix(customer[services.customer], faces.keyword[keyword_id], keyword_id, localities(services), directories)


def _running_totals_of_places(network: Network, faces: Faces) -> Hashes:
    """Hash each row of the areas and add them up, so that the difference of two totals covers the rows between."""
    areas = network.areas
    locality_id, customer_id = network.localities.id[areas.locality], network.branches.customer[areas.branch]
    on_pages, on_cards = faces.of_branches(customer_id, locality_id), faces.branch[areas.branch]
    rows = mix(faces.locality[locality_id], locality_id, on_pages, on_cards)
    return np.concatenate([np.zeros(1, np.uint64), np.cumsum(rows)])


def _depends_on_everything(network: Network) -> Flags:
    """Flag the sites whose links any change in the catalogue can move."""
    if network.options.rules:
        return np.ones(len(network.sites), bool)
    # A directory too small to fill its own slots links to any other with the keyword (L6).
    return network.sites.is_directory & (_fewest_directory_pages(network) <= network.options.links_per_page)


def _fewest_directory_pages(network: Network) -> Ints:
    """Return, per site, a lower bound of a directory's pages: for each keyword, those of its largest service."""
    services, reach = network.services, network.reach
    listed = reach.take(reach.listed & ~network.has_unlinked_branch[services.customer[reach.service]])
    # With the page count packed in the locality's place, sorting puts each keyword's largest service last.
    packed = np.sort(ids.pack(listed.directory, services.keyword[listed.service], listed.page_count))
    starts, counts = runs(packed | ids.LIST)
    largest = packed[starts + counts - 1]
    directory, page_count = ids.site_of(largest), ids.locality_of(largest)
    return np.bincount(directory, page_count, len(network.sites)).astype(np.int64)
