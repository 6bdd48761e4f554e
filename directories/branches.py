"""What holds for a branch however it is written: by a form, an action or an import."""

from collections.abc import Iterable, Mapping
from typing import Any

from common.domains import display_domain

from .domains import OnSharedSite, clean_domain
from .errors import InvalidValue
from .models import Branch, Site
from .profiles.time_zones import time_zone_at


def customer_status(wanted: str, branch_statuses: Iterable[str]) -> str:
    """Return the status that a customer gets: the wanted one, except that it has quit when no branch is open.

    The reverse does not hold. A customer can quit while its branches stay open, so that it returns with the same ones.
    """
    return wanted if Branch.Status.OPEN in branch_statuses else Site.Status.QUIT.value


def branch_time_zone(branch: Mapping[str, Any]) -> str:
    """Return the `time_zone` to store with a branch's values. Only one with hours has any, since finding it is slow."""
    if branch.get("hours") or branch.get("special_hours"):
        return time_zone_at(branch["latitude"], branch["longitude"])
    return ""


def is_on_shared_site(web_page: str) -> bool:
    """Say whether a web page is on a social network, or another site where many businesses have one."""
    try:
        clean_domain(web_page)
    except InvalidValue as error:
        return isinstance(error, OnSharedSite)
    return False


def check_web_page(page: str, domain: str) -> None:
    """Refuse a branch's new web page that is not on its customer's domain. In a file, one column holds both."""
    if not page or is_on_domain(page, domain) or (not domain and is_on_shared_site(page)):
        return
    if not domain:
        raise InvalidValue("this is a website of its own. Give it as the customer's domain too")
    raise InvalidValue(f"this page is not on the customer's domain, {display_domain(domain)}")


def is_on_domain(web_page: str, domain: str) -> bool:
    """Say whether a branch's web page is on a domain."""
    try:
        return clean_domain(web_page) == domain
    except InvalidValue:
        return False
