"""The link block's section of the "Set up" screen."""

from typing import Any

from django.http import HttpRequest

from directories.models import Site
from hosting.block_recipes import block_recipes
from links.errors import StoreUnavailable
from pages import block, reader


def block_section(request: HttpRequest, site: Site) -> dict[str, Any]:
    """Return the recipes, and the block of the website's home as it is served now, or why it has none."""
    section: dict[str, Any] = {"recipes": block_recipes(site.domain, f"{request.scheme}://{request.get_host()}")}
    try:
        _, published, links = block.links_at(f"https://{site.domain}/")
    except reader.NothingPublished:
        return section | {"problem": "Nothing is published yet."}
    except StoreUnavailable:
        return section | {"problem": "The page store cannot be read just now."}
    except block.NoBlock:
        published = None
    if not published or published.id != site.pk:
        return section | {"problem": "The published build has no pages for this site, or they have been withdrawn."}
    return section | {"links": links}
