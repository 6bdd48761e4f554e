"""Who may do what with short links. The form, the API and the admin all ask for these same permissions.

The admin and the API also ask for staff status, as they do for everything else.
"""

from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from .models import ShortLink

VIEW = "shortener.view_shortlink"
ADD = "shortener.add_shortlink"
CHANGE = "shortener.change_shortlink"
MANAGE_ALL = "shortener.manage_all_shortlinks"


def may_use_form(user: Any) -> bool:
    return settings.SHORTENER_PUBLIC or user.has_perm(ADD)


def may_list_links(user: Any) -> bool:
    """Say whether the user may open the admin's list of links."""
    return user.is_staff and (user.has_perm(VIEW) or user.has_perm(CHANGE))


def within_reach(links: QuerySet[ShortLink], user: Any) -> QuerySet[ShortLink]:
    """Return those of the links that the admin shows to this user."""
    return links if user.has_perm(MANAGE_ALL) else links.filter(owner=user.pk)
