"""Gives the catalogue and the shortener what they may not import. Django imports this with the other admins."""

from directories.admin.sites import site_panels
from directories.admin.texts import text_previewers
from directories.models import Text
from shortener import customers

from .link_customers import CatalogueCustomers, short_links_panel


def _preview_text(draft: Text, address: str) -> object:
    from pages.text_preview import preview_text  # It loads the planner, and every command imports this module.

    return preview_text(draft, address)


text_previewers.append(_preview_text)
site_panels.append(short_links_panel)
customers.lookup = CatalogueCustomers()
