"""Decides each site's `pages_url`, so that no host is two sites'. The order of the rows makes no difference.

A cell that cannot be had gives a warning and changes nothing. A row is refused only for its domain: if that is where
another site's pages are, or if its own pages cannot follow it there.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

from common.domains import display_domain

from ..bulk import Values
from ..errors import InvalidValue
from ..pages_urls import display_pages_url, for_domain, host_held, moved_with_domain
from .candidates import Candidate
from .ownership import settle_domains
from .profile_values import warn_of_cell


@dataclass
class _Claim:
    """The hosts that one site would hold after the import."""

    site: Values  # As the import would leave it.
    stored: Values
    candidate: Candidate | None = None  # None for a site that no accepted row names.
    pages_url: str = ""
    is_from_cell: bool = False  # Its row asks for a new `pages_url`, and can do without.
    objection: str = ""  # Why its row's cell is ignored.

    def give_up_cell(self, objection: str = "") -> None:
        """Keep the stored `pages_url`, on the domain that the site will have."""
        self.objection, self.is_from_cell = objection, False
        stored_url, stored_domain = self.stored.get("pages_url", ""), self.stored.get("domain", "")
        try:
            self.pages_url = moved_with_domain(stored_url, stored_domain, self.site["domain"])
        except InvalidValue as error:
            self.refuse(f"its pages cannot move to the new domain: {error}")

    def refuse(self, cause: str) -> None:
        if self.candidate:
            self.candidate.refuse(cause, "domain")

    def precedence(self, host: str) -> tuple[bool, bool, str, str]:
        """Sort rivals for a host: first the site that has it, then the one whose domain it is, then by key."""
        is_newcomer = host not in (self.stored.get("domain"), host_held(self.stored.get("pages_url", "")))
        return is_newcomer, host != self.site["domain"], self.site["kind"], self.site["key"]


def settle_hosts(candidates: list[Candidate], staying: list[Values]) -> list[Candidate]:
    """Settle the domains, then the pages' hosts. Return the candidates that are not refused.

    `staying` are the stored sites that are not leaving.
    """
    candidates = settle_domains(candidates, staying)
    sites = chain(staying, (one.values for one in candidates), (one.stored for one in candidates))
    if not any(site.get("pages_url") for site in sites):
        return candidates
    while True:
        claims = _claims(candidates, staying)
        while _settle_rivals(claims):
            pass
        accepted = [candidate for candidate in candidates if not candidate.row.errors]
        if len(accepted) == len(candidates):
            break
        # A refused site keeps its old hosts, which another row may have counted on.
        candidates = settle_domains(accepted, staying)
    for claim in claims:
        if claim.candidate:
            _apply(claim, claim.candidate)
    return candidates


def _claims(candidates: list[Candidate], staying: list[Values]) -> list[_Claim]:
    named = {candidate.stored["id"] for candidate in candidates if candidate.stored}
    claims = [_Claim(site, site, pages_url=site["pages_url"]) for site in staying if site["id"] not in named]
    for candidate in candidates:
        site = candidate.stored | candidate.values | {"kind": candidate.kind, "key": candidate.row.key}
        claim = _Claim(site, candidate.stored, candidate)
        claims.append(claim)
        # A cell that says what is stored asks for nothing, even beside a new domain.
        if site.get("pages_url", "") == candidate.stored.get("pages_url", ""):
            claim.give_up_cell()
            continue
        try:
            claim.pages_url, claim.is_from_cell = for_domain(site["pages_url"], site["domain"]), True
        except InvalidValue as error:
            claim.give_up_cell(str(error))
    return claims


def _settle_rivals(claims: list[_Claim]) -> bool:
    """Leave each host to one site. Return True if a site fell back on its stored address, which may have rivals."""
    rivals_by_host = defaultdict(list)
    for claim in claims:
        if not (claim.candidate and claim.candidate.row.errors):
            for host in {claim.site["domain"], host_held(claim.pages_url)} - {""}:
                rivals_by_host[host].append(claim)
    has_fallen_back = False
    for host, rivals in sorted(rivals_by_host.items()):
        winner, *losers = sorted(rivals, key=lambda rival: rival.precedence(host))
        site = winner.site
        cause = f"{display_domain(host)} belongs to the {site['kind']} “{site['name']}” (id {site['key']})"
        for loser in losers:
            if host == loser.site["domain"]:
                loser.refuse(f"domain {cause}, whose pages are there")
            elif loser.is_from_cell:
                loser.give_up_cell(cause)
                has_fallen_back = True
            else:
                loser.refuse(f"its pages cannot move to the new domain: {cause}")
    return has_fallen_back


def _apply(claim: _Claim, candidate: Candidate) -> None:
    if claim.objection:
        warn_of_cell(candidate.warn, "pages_url", claim.objection)
    if claim.pages_url and not claim.is_from_cell and claim.pages_url != claim.stored["pages_url"]:
        candidate.warn(f"its pages move with its domain, to {display_pages_url(claim.pages_url)}")
    if "pages_url" in candidate.values or claim.stored.get("pages_url"):
        candidate.values["pages_url"] = claim.pages_url
