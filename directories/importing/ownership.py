"""Decides which site gets a domain that several want. The order of the rows makes no difference."""

from collections import defaultdict
from collections.abc import Iterator

from common.domains import display_domain

from ..bulk import Values
from .candidates import Candidate
from .identity import IF_BRANCHES


def settle_domains(candidates: list[Candidate], staying: list[Values]) -> list[Candidate]:
    """Refuse the candidates that cannot have their domain, and return the others.

    `staying` are the stored sites that are not leaving. Each keeps its domain unless an accepted row moves it.
    """
    holders = {site["domain"]: site for site in staying}
    # A stored site that has an accepted row competes through that row, for whichever domain the row names.
    competing_ids = {candidate.stored["id"] for candidate in candidates if candidate.stored}
    candidates_by_domain = defaultdict(list)
    for candidate in candidates:
        if candidate.values["domain"]:
            candidates_by_domain[candidate.values["domain"]].append(candidate)

    def keeper_of(domain: str) -> Values | None:
        holder = holders.get(domain)
        return holder if holder and holder["id"] not in competing_ids else None

    unsettled = sorted(
        domain for domain, rivals in candidates_by_domain.items() if len(rivals) > 1 or keeper_of(domain)
    )
    while unsettled:
        domain = unsettled.pop()
        rivals = [rival for rival in candidates_by_domain.get(domain, []) if not rival.row.errors]
        for loser, cause in _losers(domain, rivals, keeper_of(domain)):
            loser.refuse(cause, "domain")
            if loser.stored:  # It now keeps its old domain, which another row may have counted on.
                competing_ids.discard(loser.stored["id"])
                unsettled.append(loser.stored["domain"])
    return [candidate for candidate in candidates if not candidate.row.errors]


def _losers(domain: str, rivals: list[Candidate], keeper: Values | None) -> Iterator[tuple[Candidate, str]]:
    """Yield each rival that does not get the domain, with the cause. All lose if a stored site keeps it."""
    if keeper:
        owner = f"the {keeper['kind']} “{keeper['name']}” (id {keeper['key']})"
        for rival in rivals:
            yield rival, f"domain {display_domain(domain)} belongs to {owner}{_advice(rival, keeper['kind'])}"
    elif len(rivals) > 1:
        winner, *others = sorted(rivals, key=_precedence)
        for rival in others:
            where = f"{winner.row.location_from(rival.row)} (“{winner.values['name']}”)"
            cause = f"duplicate domain {display_domain(domain)}, also in {where}; a domain belongs to one site"
            yield rival, cause + _advice(rival, winner.kind)


def _advice(loser: Candidate, winning_kind: str) -> str:
    """Return the end of a refusal that says how two customers on one domain can be one."""
    if not (loser.kind == "customer" and winning_kind == "customer" and loser.row.file):
        return ""
    if loser.row.is_branch:
        return "; beside a branch_id column, the branches of one business need the same id"
    return f"; {IF_BRANCHES}"


def _precedence(candidate: Candidate) -> tuple[bool, bool, bool, str]:
    """Sort rivals: first the site that has the domain, then directories, then active customers, then by key."""
    is_newcomer = candidate.stored.get("domain") != candidate.values["domain"]
    is_customer = candidate.kind == "customer"
    has_quit = candidate.values["status"] == "quit"
    return is_newcomer, is_customer, has_quit, candidate.row.key  # False sorts before True.
