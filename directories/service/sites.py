"""Takes the sites of a form or of the API through the checks and the consequences that a file's sites have."""

from ..bulk import Values
from ..importing.candidates import Candidate
from ..importing.departures import has_left, plan_departures
from ..importing.keywords import KeywordPlanner
from ..importing.plan import ImportPlan
from ..importing.site_keywords import settle_keywords
from ..importing.sites import accepted_sites, compare_sites


def plan_candidates(
    plan: ImportPlan,
    candidates: list[Candidate],
    stored: list[Values],
    keywords: KeywordPlanner,
    *,
    takes_domains: bool,
) -> list[Candidate]:
    """Refuse the candidates that fail a check, add the others to the plan, and return those.

    `stored` are the sites that they are, or whose domains they want. `takes_domains` lets them have the domain of a
    site that has left. No hold begins or ends here, because only a list of customers can show who is missing.
    """
    given_ids = {candidate.stored.get("id") for candidate in candidates}
    gone = [site for site in stored if takes_domains and has_left(site) and site["id"] not in given_ids]
    gone_ids = {site["id"] for site in gone}
    candidates = accepted_sites(candidates, [site for site in stored if site["id"] not in gone_ids], keywords)
    settle_keywords(keywords, candidates, [], retire_implied=False)
    compare_sites(plan, candidates, keywords)
    plan_departures(plan, [], gone, candidates, holding=True)
    return candidates
