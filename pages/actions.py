"""What a visitor can do from the top of a customer's page: call, get directions, book and so on."""

from typing import NamedTuple

from links.graph.dictionary import PublishedBranch, PublishedSite


class Action(NamedTuple):
    """One button. Those that leave the site are `nofollow`, so that the followed links remain the planned ones."""

    kind: str  # Also the name of its icon.
    text: str
    href: str
    rel: str = ""


def actions_of(site: PublishedSite, branch: PublishedBranch | None, is_home: bool) -> list[Action]:
    """Return the buttons of a customer at the branch that leads the page, the most useful first.

    A chain's home and national keywords have no one branch to call. A page with nothing to offer leads home.
    """
    profile, actions = site.profile, []
    if not branch:
        actions.append(Action("place", "Find a branch", "#branches"))
    if branch and branch.phone:
        actions.append(Action("call", f"Call {branch.phone}", branch.phone_url))
    if branch and branch.directions_url:
        actions.append(Action("directions", "Directions", branch.directions_url, "nofollow"))
    if profile.booking_url:
        actions.append(Action("book", "Book", profile.booking_url, "nofollow"))
    if website := (branch and branch.web_page) or site.website:
        actions.append(Action("website", "Website", website, "nofollow"))
    if profile.takes_enquiries:
        actions.append(Action("message", "Message", "#enquiry"))
    if not actions and not is_home:
        actions.append(Action("list", "See all our services", site.home_href))
    return actions
