"""Checks that the stored pages are those that the snapshot calls for (P1 to P4, exclusions)."""

import numpy as np

from links.arrays import Ints, among, among_sorted
from links.graph import ids
from links.verify.expected import Expected, on_site
from links.verify.findings import EXCLUSIONS, ROWS, Findings
from links.verify.pairs import pair


def check_pages(expected: Expected, wanted: Ints, stored: Ints, findings: Findings) -> None:
    """Report each page that is missing or extra, under the rule it breaks. Both arrays are ascending page ids."""
    if np.array_equal(wanted, stored):
        return
    missing, extra = wanted[~among_sorted(wanted, stored)], stored[~among_sorted(stored, wanted)]
    site, known = ids.site_of(extra), expected.snapshot.sites
    of_customer, of_directory = among(site, known.id[~known.is_directory]), among(site, known.id[known.is_directory])
    _report_missing_customer_pages(missing[expected.customers[ids.site_of(missing)]], stored, findings)
    _report_extra_customer_pages(expected, extra[of_customer], findings)
    findings.add("P4", "a directory lacks a page", missing[expected.directories[ids.site_of(missing)]])
    _report_extra_directory_pages(expected, extra[of_directory], findings)
    findings.add(ROWS, "a page belongs to no known site", extra[~of_customer & ~of_directory])


def _places(pages: Ints) -> Ints:
    """Pair each page's site with its locality."""
    return pair(ids.site_of(pages), ids.locality_of(pages))


def _report_missing_customer_pages(missing: Ints, stored: Ints, findings: Findings) -> None:
    """Blame P1 where a customer has no page at all in the locality, and P2 otherwise."""
    absent = (ids.locality_of(missing) != ids.NO_LOCALITY) & ~among(_places(missing), _places(stored))
    findings.add("P1", "a customer has no page at all in a locality that it serves", missing[absent])
    findings.add("P2", "a customer lacks a page", missing[~absent])


def _report_extra_customer_pages(expected: Expected, extra: Ints, findings: Findings) -> None:
    """Blame an exclusion where one applies, else P1 where the locality is not served, else P2."""
    of_listing = expected.listings[ids.site_of(extra)]
    findings.add("P2", "a listing has a page", extra[of_listing])
    extra = extra[~of_listing]
    excluded = expected.excluded(extra)
    findings.add(EXCLUSIONS, "a customer has a page for an excluded keyword or locality", extra[excluded])
    extra = extra[~excluded]
    is_local = expected.customers[ids.site_of(extra)] & (ids.locality_of(extra) != ids.NO_LOCALITY)
    unserved = is_local & ~among_sorted(_places(extra), expected.served)
    findings.add("P1", "a customer has a page in a locality that it does not serve", extra[unserved])
    findings.add("P2", "a page's customer is not active, or does not have its keyword", extra[~unserved])


def _report_extra_directory_pages(expected: Expected, extra: Ints, findings: Findings) -> None:
    """Blame P3 where the directory carries the keyword and some customer has such a page, and P4 otherwise."""
    site = ids.site_of(extra)
    unlisted = expected.directories[site] & expected.carries(site, ids.keyword_of(extra))
    if unlisted.any():
        unlisted &= among(on_site(0, extra), on_site(0, expected.customer_pages))
    findings.add("P3", "a directory has a page only for customers that it does not list", extra[unlisted])
    findings.add("P4", "a directory has a page that it does not carry, or that no customer has", extra[~unlisted])
