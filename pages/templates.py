"""Finds and renders the sites' templates.

They are Jinja, because Django's own engine would take longer than everything else in a page view.
"""

import functools
import logging
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.signals import setting_changed
from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader

from common.countries import format_distance
from links.errors import StoreUnavailable
from links.graph.dictionary import PublishedSite, with_capital
from pages.compiler import Renderer, compiled

logger = logging.getLogger(__name__)

BUILT_IN = Path(__file__).resolve().parents[1] / "templates" / "sites"
EVERY_SITE = "all"  # The folder of overrides for all sites. No domain has this name.
NOT_COMPILED = {"enquiry_page.html"}  # It chooses what it extends, which is beyond `pages.compiler`.


class Miles(float):
    """A number of miles that knows its branch's country, so that any template's `miles|distance` has the right unit."""

    __slots__ = ("country",)
    country: str

    @classmethod
    def of(cls, miles: float, country: str) -> "Miles":
        known = cls(miles)
        known.country = country
        return known


def distance(miles: float) -> str:
    """Put a distance into words, in its country's unit or else in miles. This is the templates' `distance` filter."""
    return format_distance(miles, miles.country if isinstance(miles, Miles) else "")


def render(site: PublishedSite | None, name: str, context: dict[str, Any]) -> bytes:
    """Render a template for a site, from the operator's folders if they have it and it works."""
    owner = _folder_name(site)
    try:
        return _renderer(owner, name)(context)
    except StoreUnavailable:  # The template asked for a content record, and is not at fault.
        raise
    except Exception as error:  # An operator's template can raise anything, and must not take a site down.
        _log_once(owner, name, f"{type(error).__name__}: {error}")
        return _environment(()).get_template(name).render(context).encode()


def _folder_name(site: PublishedSite | None) -> str:
    """Return the name of a site's folder of overrides: its domain, else a former one, else EVERY_SITE."""
    folders = _override_folders()
    if site and folders:
        for domain in (site.domain, *site.former_domains):
            if domain in folders:
                return domain
    return EVERY_SITE


@functools.cache
def _override_folders() -> dict[str, Path]:
    """Return the operator's folders of templates, by their name: a domain, or EVERY_SITE."""
    return {folder.name: folder for folder in (settings.DATA_DIR / "templates").glob("*/")}


@functools.cache
def _renderer(owner: str, name: str) -> Renderer:
    """Return the function that renders a template for the sites that have this folder of overrides."""
    overrides = _override_folders()
    folders = tuple(overrides[one] for one in (owner, EVERY_SITE) if one in overrides)
    if not folders and name not in NOT_COMPILED:
        return compiled(_environment(()), BUILT_IN, name)
    template = _environment(folders).get_template(name)
    return lambda context: template.render(context).encode()


class _SiteEnvironment(Environment):
    """Jinja with the options and the filters that all site templates get."""

    def __init__(self, **options: Any) -> None:
        super().__init__(trim_blocks=True, lstrip_blocks=True, auto_reload=False, cache_size=-1, **options)
        self.filters["distance"] = distance
        self.filters["capital"] = with_capital
        self.filters["kept"] = lambda html, *names: html  # Only `pages.compiler` keeps anything.

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Give each template a plain dict. Every render copies it, and Jinja's usual `ChainMap` is slow to copy."""
        return {**self.globals, **(d or {})}


@functools.cache
def _environment(folders: tuple[Path, ...]) -> Environment:
    """Load each template from the first folder that has it, with Jinja's usual automatic escaping."""
    built_in_by_name = PrefixLoader({"default": FileSystemLoader(BUILT_IN)})
    loader = ChoiceLoader([built_in_by_name, FileSystemLoader([*folders, BUILT_IN])])
    environment = _SiteEnvironment(loader=loader, autoescape=True)
    # An operator's site.css may not know the built-in templates' components, so pages then link those separately.
    environment.globals["has_own_style"] = any((folder / "site.css").is_file() for folder in folders)
    return environment


@functools.lru_cache(maxsize=1024)  # A cause can differ from page to page.
def _log_once(owner: str, name: str, cause: str) -> None:
    """Log a template's failure. The cache keeps the same failure from being logged on every page view."""
    logger.exception("The template %s of %s failed, so the built-in one is used. %s", name, owner, cause)


def forget(**signal: Any) -> None:
    """Drop every loaded template, so that the next page view reads the folders again."""
    for cache in (_override_folders, _renderer, _environment, _log_once):
        cache.cache_clear()


setting_changed.connect(forget)
