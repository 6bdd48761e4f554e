"""Adds the shortener's action to the customers' screen. It is done here because neither app may import the other."""

from directories.admin import CustomerAdmin
from shortener.actions import short_links_action

from .link_customers import home_url

CustomerAdmin.actions = [*(CustomerAdmin.actions or ()), short_links_action(home_url)]  # type: ignore[list-item]
