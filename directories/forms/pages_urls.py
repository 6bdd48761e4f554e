"""The part of a site's form that says where its pages live."""

import re
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Q

from common.domains import display_domain

from ..models import Site
from ..pages_urls import (
    clean_pages_url,
    default_home,
    display_pages_url,
    for_domain,
    formerly_on,
    has_folder,
    host_held,
    moved_with_domain,
    with_pages_on,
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
        if data.keys() >= {"domain", "pages_url"}:
            try:
                data["pages_url"] = self._settled(data["pages_url"], data["domain"])
            except ValidationError as error:
                self.add_error("pages_url", error)
        return data

    def _settled(self, typed: str, domain: str) -> str:
        """Return the address to store. One that was left as it is follows a new domain."""
        stored = self.instance.pages_url
        if typed == stored:
            pages_url = checked(moved_with_domain, stored, self.instance.domain, domain)
        else:
            pages_url = checked(for_domain, typed, domain)
        if pages_url == stored or not domain:
            return pages_url
        if (host := host_held(pages_url)) not in ("", domain):
            self._check_host_is_free(host)
        if self.instance.pk and self.instance.has_pages:
            home = display_pages_url(pages_url or default_home(domain))
            self.warnings.append(f"the next build moves its pages to {home}, and their old addresses will redirect")
        if has_folder(pages_url):
            self._warn_of_templates(domain)
        return pages_url

    def _check_host_is_free(self, host: str) -> None:
        others = self.others(Site)
        if holder := others.filter(Q(domain=host) | with_pages_on(host)).first():
            owner = f"the {holder.kind} “{holder.name}” (id {holder.key})"
            raise ValidationError(f"The host {display_domain(host)} belongs to {owner}.")
        if leaver := others.filter(formerly_on(host)).first():
            self.warnings.append(f"with the next build, {display_domain(host)} stops redirecting to “{leaver.name}”")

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
