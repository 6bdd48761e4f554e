"""The part of a site's form that says where its pages live."""

import re
from contextlib import suppress
from typing import Any

from django.conf import settings

from common.domains import display_domain

from ..errors import InvalidValue
from ..models import Site
from ..pages_urls import (
    clean_pages_url,
    default_home,
    display_pages_url,
    for_domain,
    formerly_on,
    has_folder,
    host_held,
)
from .base import CatalogueForm, checked, line_field

_LINK_FROM_ROOT = re.compile(rb"""(?:\b(?:href|src|action)=|url\()["']?/(?!/)""")


class PagesUrlField(CatalogueForm):
    """Adds `pages_url` to a form that has `domain`."""

    pages_url = line_field(
        label="Pages address",
        max_length=2000,
        help_text="Empty: the pages take over the whole domain. Beside a website that is already there, give a folder "
        "or a subdomain, such as https://www.acme.example/areas/ or https://areas.acme.example/. "
        "Write www. only if that website does.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["pages_url"] = display_pages_url(self.instance.pages_url)

    def clean_pages_url(self) -> str:
        return checked(clean_pages_url, self.cleaned_data["pages_url"])

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if data.get("domain") and data.get("pages_url", self.instance.pages_url) != self.instance.pages_url:
            with suppress(InvalidValue):  # The service refuses it.
                self._advise(for_domain(data["pages_url"], data["domain"]), data["domain"])
        return data

    def _advise(self, pages_url: str, domain: str) -> None:
        """Say what follows from a new address."""
        if pages_url == self.instance.pages_url:
            return
        host = host_held(pages_url)
        if host not in ("", domain) and (leaver := self.others(Site).filter(formerly_on(host)).first()):
            self.warnings.append(f"with the next build, {display_domain(host)} stops redirecting to “{leaver.name}”")
        if self.instance.pk and self.instance.has_pages:
            home = display_pages_url(pages_url or default_home(domain))
            self.warnings.append(f"the next build moves its pages to {home}, and their old addresses will redirect")
        if has_folder(pages_url):
            self._warn_of_templates(domain)

    def _warn_of_templates(self, domain: str) -> None:
        """Name the first of the operator's templates for this site that would link outside its folder."""
        root = settings.DATA_DIR / "templates"
        for file in sorted(path for folder in (domain, "all") for path in (root / folder).rglob("*") if path.is_file()):
            if _LINK_FROM_ROOT.search(file.read_bytes()):
                self.warnings.append(
                    f"DATA_DIR/templates/{file.relative_to(root)} has links that start with /, which leave the folder; "
                    "start them with {{ site.home_href }}"
                )
                return
