"""The forms of customers and directories."""

import re
from contextlib import suppress
from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.text import slugify

from ..branches import is_on_shared_site
from ..domains import clean_domain
from ..keys import key_from_domain
from ..models import Branch, Keyword, Site
from ..pages_urls import formerly_on
from ..placing import Placer
from ..profiles.addresses import clean_email, clean_web_address
from ..profiles.business_types import BUSINESS_TYPES
from ..profiles.texts import MAX_WEIGHT
from .base import WIDE, ServiceForm, checked, degrees_field, line_field, miles_field
from .branches import BranchFields, CountryField
from .keywords import KeywordsField
from .pages_urls import PagesUrlField
from .profiles import ProfileFields

HELD = (
    "It went missing from the list and its withdrawal is held, so its site is still up. "
    "To withdraw it now, use “Mark selected customers as quit” in the list."
)
AS_WEB_PAGE = "Leave this empty, choose “Listing only”, and give that address as its web page."


def business_types() -> list[tuple[str, str]]:
    """Return the choices of a business's type, with `HairSalon` shown as “Hair Salon”."""
    return [("", "Not given"), *((name, re.sub("(?<=.)(?=[A-Z][a-z])", " ", name)) for name in BUSINESS_TYPES)]


class SiteForm(PagesUrlField, ProfileFields, ServiceForm):
    """What the forms of customers and directories share."""

    statuses: list[str]  # Those that this kind of site can have.

    domain = forms.CharField(
        max_length=2000,
        widget=forms.TextInput(WIDE),
        help_text="Paste any address on the site. If the domain changes, the old one redirects to it.",
    )
    key = forms.CharField(
        label="Id",
        required=False,
        max_length=253,
        widget=forms.TextInput(WIDE),
        help_text="How an import recognises this row. Empty: the domain.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["domain"] = self.instance.display_domain
        if status := self.fields.get("status"):  # A user who may only view gets a form without fields.
            status.choices = [choice for choice in Site.Status.choices if choice[0] in self.statuses]

    def clean_domain(self) -> str:
        if not self.cleaned_data["domain"]:
            return ""  # Only a customer's field lets that through.
        domain = checked(clean_domain, self.cleaned_data["domain"])
        if leaver := self.others(Site).filter(formerly_on(domain)).first():
            self._warn_of_taking_over(domain, leaver)
        return domain

    def _warn_of_taking_over(self, domain: str, leaver: Site) -> None:
        """Say what a site loses when this one takes a domain that it has left."""
        self.warnings.append(f"with the next build, its domain will stop redirecting to “{leaver.name}”")
        if (settings.DATA_DIR / "templates" / domain).is_dir():
            self.warnings.append(
                f"it will also get the templates in DATA_DIR/templates/{domain}; "
                f"if they belong to “{leaver.name}”, rename that folder to {leaver.domain}"
            )

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if "domain" in data and "key" in data:
            same_kind = self.others(Site).filter(kind=self.instance.kind)
            stem = data["domain"] or slugify(data.get("name", ""), allow_unicode=True) or "listing"
            data["key"] = data["key"] or key_from_domain(stem, lambda key: same_kind.filter(key=key).exists())
            if holder := same_kind.filter(key=data["key"]).first():
                self.add_error("key", f"“{holder.name}” already has the id {data['key']}.")
        return data

    def can_be_checked(self) -> bool:
        """Have the domain checked beside other errors, so that staff hear of them all at once."""
        return self.errors.keys().isdisjoint(("domain", "key", "status", "hosting", "centre", "scope"))


class CustomerForm(SiteForm):
    """A customer without its branches, which have forms of their own."""

    statuses = [Site.Status.ACTIVE, Site.Status.QUIT]

    hosting = forms.ChoiceField(
        required=False,
        choices=[(Site.Hosting.PAGES, "Pages"), (Site.Hosting.LISTING, "Listing only")],
        initial=Site.Hosting.PAGES,
        help_text="A listing has no pages here. Directories show it, and link to its web page or else to its domain.",
    )
    business_type = forms.ChoiceField(
        required=False, choices=business_types, help_text="One of schema.org's kinds of local business."
    )
    booking_url = line_field(label="Booking page", help_text="The web address at which visitors book or order.")
    enquiry_email = line_field(help_text="For visitors' enquiries. No page shows it.")
    weight = forms.IntegerField(
        min_value=1,
        max_value=MAX_WEIGHT,
        initial=1,
        help_text="Where customers compete for a link, 2 has twice the chance of 1.",
    )

    class Meta:
        field_classes = {"keywords": KeywordsField}
        help_texts = {"keywords": "Choose from the suggestions, or type a new one."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.withdrawal_held and "status" in self.fields:
            self.fields["status"].help_text = HELD
        if domain := self.fields.get("domain"):
            domain.required = False
            domain.help_text += " A listing may have none."
            self.fields["key"].help_text = "How an import recognises this row. Empty: the domain, or else the name."

    def clean_hosting(self) -> str:
        return self.cleaned_data["hosting"] or self.instance.hosting

    def clean_domain(self) -> str:
        try:
            return super().clean_domain()
        except ValidationError as error:
            if is_on_shared_site(self.cleaned_data["domain"]):
                raise ValidationError(f"{error.message} {AS_WEB_PAGE}") from None
            raise

    def clean_booking_url(self) -> str:
        return checked(clean_web_address, self.cleaned_data["booking_url"])

    def clean_enquiry_email(self) -> str:
        return checked(clean_email, self.cleaned_data["enquiry_email"])

    def clean_keywords(self) -> list[Keyword]:
        """Say what becomes of each added keyword that is not an ordinary, active one."""
        had = set(self.instance.keywords.all()) if self.instance.pk else set()
        for keyword in self.cleaned_data["keywords"]:
            if keyword.pk and keyword not in had and keyword.status == Keyword.Status.PAUSED:
                self.warnings.append(f"“{keyword}” is paused, so it gives no pages")
            elif keyword.pk and keyword not in had and keyword.status == Keyword.Status.RETIRED:
                self.warnings.append(f"“{keyword}” was retired, and is active again for all who have it")
        return self.cleaned_data["keywords"]

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        # A field that failed its own check is not in `data`.
        names_none = data.get("keywords") == [] and "categories" in data
        if names_none and not Keyword.objects.filter(category__in=data["categories"]).exists():
            self.warnings.append("it has no keywords, so it will have no pages")
        if data.get("hosting") == Site.Hosting.PAGES and data.get("domain") == "":
            self.add_error("domain", "Pages need a domain. Give one, or set the hosting to “Listing only”.")
        return data


class OneBranchCustomerForm(BranchFields, CustomerForm):
    """A customer together with its first branch, which for most is the only one."""

    def stored_branch(self) -> Branch:
        return (self.instance.pk and self.instance.branches.order_by("pk").first()) or Branch()

    def customer_domain(self) -> str | None:
        return self.cleaned_data.get("domain")

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        is_listing = data.get("hosting") == Site.Hosting.LISTING
        if is_listing and data.get("domain") and data.get("web_page") == "" and "domain" in self.changed_data:
            # As in a file, the pasted address is where its link goes, with its `www.` and its path.
            pasted = self.data[self.add_prefix("domain")].strip()
            with suppress(ValueError):
                data["web_page"] = "" if pasted.lower() == data["domain"] else clean_web_address(pasted)
        if data.get("domain") == data.get("web_page") == "":
            self.warnings.append("it has no web page, so directories show it only in their full lists, without a link")
        return data


class DirectoryForm(SiteForm):
    statuses = [Site.Status.ACTIVE, Site.Status.PAUSED, Site.Status.RETIRED]

    scope = forms.ChoiceField(choices=[("local", "Local"), ("national", "National")])
    centre = forms.CharField(
        label="Town or ZIP code",
        required=False,
        max_length=200,
        widget=forms.TextInput(WIDE),
        help_text="Such as “Austin, TX” or “78701”. When you save, its position replaces the coordinates.",
    )
    latitude = degrees_field(required=False)
    longitude = degrees_field(required=False)
    country = CountryField(help_text="If you give one, it lists only the branches in that country.")
    radius_miles = miles_field(required=False, help_text="A local directory lists the customers within this distance.")

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if data.get("centre"):
            try:
                self._move_centre(data, Placer())
            except ValidationError as error:
                self.add_error("centre", error)
        if data.get("scope") == "local":
            for name in ("latitude", "longitude"):
                if name in data and data[name] is None and "centre" not in self.errors:
                    self.add_error(name, "A local directory needs this, or a town or ZIP code.")
            if "radius_miles" in data and data["radius_miles"] is None:
                self.add_error("radius_miles", "A local directory needs this.")
        return data

    def _move_centre(self, data: dict[str, Any], placer: Placer) -> None:
        """Put the position of the typed town or ZIP code into `data`. Only the position is stored."""
        if data.get("scope") == "national":
            raise ValidationError("A national directory has no centre. Empty this, or make the directory local.")
        if any(name in self.changed_data and data.get(name) is not None for name in ("latitude", "longitude")):
            raise ValidationError("Give a town or ZIP code, or new coordinates, not both.")
        position = checked(
            placer.place_named, self.cleaned_text("centre"), data.get("country", ""), self.warnings.append
        )
        data["latitude"], data["longitude"] = position.latitude, position.longitude
        self.warnings.append(
            f"its centre is now {position.latitude:.4f}, {position.longitude:.4f}, by “{data['centre']}”"
        )
