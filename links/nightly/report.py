"""The sites that a build names, because someone should look at them."""

from collections.abc import Iterator

import numpy as np

from common.countries import format_distance
from links.arrays import Flags, Ints, among, distinct, runs
from links.models import Build, Report, ReportEntry
from links.plan.between import inbound_in_batches
from links.plan.catalogue import pair, unpair
from links.plan.network import Network, Reach
from links.plan.served import ServedLocalities

HEADINGS = {
    "without_pages": "Customers with no pages",
    "without_inbound": "Customers with no inbound links",
    "empty_directories": "Directories with no customers",
    "far_from_localities": "Customers far from any locality",
    "left_out": "Customers left off their reserved page on a directory",
    "unlinked_listings": "Listings with no web page",
}
FAR_MILES = 5  # Nearer than this, a customer is in or beside the locality, however few its service miles.


def make_report(network: Network, left_out: Ints) -> Report:
    """List the sites under each of `HEADINGS`.

    `left_out` pairs the ids of a directory and a customer (L9). A pair counts only while the one lists the other.
    """
    sites = network.sites
    has_pages = np.isin(np.arange(len(sites)), network.services.customer)
    listed = listed_reach(network)
    is_linked = np.zeros(len(sites), bool)
    is_linked[listed.directory] = True
    is_linked[network.services.customer[listed.service]] = True
    opt_outs = network.snapshot.opt_outs
    wants_no_inbound = np.isin(sites.id, opt_outs.customer[opt_outs.inbound & (opt_outs.directory == 0)])
    without_inbound = has_pages & ~is_linked & ~wants_no_inbound
    in_reach = np.isin(np.arange(len(sites)), network.services.customer[network.reach.service[network.reach.listed]])
    is_in_full_lists = in_reach & network.has_unlinked_branch
    return {
        "without_pages": _without_pages(network, ~has_pages & ~sites.is_directory),
        "without_inbound": _entries(network, without_inbound & ~is_in_full_lists, "no directory lists it"),
        "empty_directories": _entries(network, sites.is_directory & ~is_linked, "it lists no customer"),
        "far_from_localities": _far_from_localities(network),
        "left_out": _left_out(network, left_out, listed),
        "unlinked_listings": _entries(network, without_inbound & is_in_full_lists, "it is only in full lists"),
    }


def _entry(network: Network, site: int, cause: str) -> ReportEntry:
    """Describe the site at this index. In the entry, `site` is its row id and `id` is the operator's."""
    sites = network.sites
    return {
        "site": int(sites.id[site]),
        "id": sites.key[site],
        "name": sites.name[site],
        "domain": sites.domain[site],
        "cause": cause,
    }


def _entries(network: Network, is_named: Flags, cause: str) -> list[ReportEntry]:
    return [_entry(network, site, cause) for site in np.flatnonzero(is_named).tolist()]


def _without_pages(network: Network, has_no_pages: Flags) -> list[ReportEntry]:
    has_exclusions = np.isin(network.sites.id, network.snapshot.exclusions.customer)
    serves_somewhere = np.isin(np.arange(len(network.sites)), network.served.customer)
    entries = []
    for site in np.flatnonzero(has_no_pages).tolist():
        if not network.branch_counts[site]:
            cause = "it has no open branch"
        elif not serves_somewhere[site]:
            cause = "it serves no locality: none is active in its country, or among those that it names"
        elif has_exclusions[site]:
            cause = "it has no keywords left after its exclusions"
        else:
            cause = "it has no keywords"
        entries.append(_entry(network, site, cause))
    return entries


def far_from_their_branches(network: Network) -> ServedLocalities:
    """Return each branch's nearest locality (P1) if it is beyond both its service miles and `FAR_MILES`.

    The rows are by customer, and the furthest first.
    """
    served, service_miles = network.served, network.branches.miles
    far = served.take(served.is_nearest & (served.miles > np.maximum(service_miles[served.branch], FAR_MILES)))
    return far.take(np.lexsort((-far.miles, far.customer)))


def _far_from_localities(network: Network) -> list[ReportEntry]:
    """List the customers with a branch that is far from any locality. A chain is listed once, for its furthest."""
    far, branches, localities = far_from_their_branches(network), network.branches, network.localities
    entries = []
    for row, far_branches in zip(*runs(far.customer), strict=True):
        site, branch, place = far.customer[row], far.branch[row], far.locality[row]
        town = ", ".join(filter(None, [localities.name[place], localities.state[place]]))
        cause = f"the nearest, {town}, is {format_distance(far.miles[row], branches.country[branch])} away"
        if network.branch_counts[site] > 1:
            address = ", ".join(filter(None, [branches.address[branch], branches.city[branch]]))
            cause += f" from its branch at {address}" if address else " from one of its branches"
        if far_branches > 1:
            cause += f", the furthest of {far_branches:,} such branches"
        entries.append(_entry(network, site, cause))
    return entries


def _left_out(network: Network, left_out: Ints, listed: Reach) -> list[ReportEntry]:
    """List the customers that found no room on their reserved page, each with the directory's row id (L9)."""
    sites = network.sites
    pairs = distinct(pair(*map(network.site_index, unpair(left_out))))
    if len(pairs):
        pairs = pairs[among(pairs, pair(listed.directory, network.services.customer[listed.service]))]
    directories, customers = unpair(pairs)
    # A dense city has half a million pairs, so each site is described once.
    of_customer = {site: _entry(network, site, "") for site in distinct(customers).tolist()}
    of_directory = {
        site: {"cause": f"its reserved page on {sites.domain[site]} is full", "directory": int(sites.id[site])}
        for site in distinct(directories).tolist()
    }
    return [
        of_customer[customer] | of_directory[directory]
        for directory, customer in zip(directories.tolist(), customers.tolist(), strict=True)
    ]


def listed_reach(network: Network) -> Reach:
    """Return the rows of the network's reach that give their directory at least one page."""
    listed = network.reach.take(network.reach.links_in)
    if not (network.options.rules or network.has_unlinked_branch[network.services.customer[listed.service]].any()):
        return listed
    allowed = np.zeros(len(listed), bool)
    for found in inbound_in_batches(network, listed):
        allowed[found.reach] = True
    return listed.take(allowed)


def report_lines(build: Build, most: int = 20) -> Iterator[str]:
    """Yield a build's report as lines for a terminal, with at most `most` sites under a heading."""
    for section, heading in HEADINGS.items():
        if entries := build.report.get(section):
            count = build.report_counts[section]
            yield f"{heading}: {count:,}"
            for entry in entries[:most]:
                yield f"  {entry['name']} ({entry['domain'] or 'no domain'}, id {entry['id']}): {entry['cause']}"
            if count > most:
                yield f"  and {count - most:,} more; --json lists them all"
