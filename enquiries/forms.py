"""Checks what a visitor typed. Each message is written for the visitor."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from django.http import QueryDict

from directories.profiles.addresses import clean_email
from directories.profiles.texts import clean_lines
from directories.values import clean_text

from .models import MAX_MESSAGE_LENGTH, MAX_NAME_LENGTH, MAX_PHONE_LENGTH

HONEYPOT = "subject"  # The form hides this field, so only a program fills it.
FEWEST_PHONE_DIGITS = 5
# The message may shrink when it is cleaned, but one this long is refused without that work.
LONGEST_READ = 4 * MAX_MESSAGE_LENGTH

_SURROGATES = re.compile("[\ud800-\udfff]")  # Some charsets decode to these, and nothing can store or show them.


def _clean_phone(text: str) -> str:
    """Keep a number as it was typed. A person will dial it, and its country is not known."""
    phone = clean_text(text, MAX_PHONE_LENGTH)
    if phone and sum(map(str.isdecimal, phone)) < FEWEST_PHONE_DIGITS:
        raise ValueError("too few digits")
    return phone


# For each field: what cleans it, and what to say if that raises `ValueError`.
FIELDS: dict[str, tuple[Callable[[str], str], str]] = {
    "name": (lambda text: clean_text(text, MAX_NAME_LENGTH), f"Shorten your name to {MAX_NAME_LENGTH} characters."),
    "email": (clean_email, "Enter one email address, such as name@example.com."),
    "phone": (_clean_phone, "Enter one phone number, with its area code."),
    "message": (
        lambda text: clean_lines(text, MAX_MESSAGE_LENGTH),
        f"Shorten your message to {MAX_MESSAGE_LENGTH:,} characters.",
    ),
}


@dataclass
class EnquiryForm:
    """A posted form. Each of its dicts is keyed by the names in FIELDS."""

    typed: dict[str, str]  # To show again.
    cleaned: dict[str, str] = field(default_factory=dict)  # To store.
    errors: dict[str, str] = field(default_factory=dict)
    site: str = ""  # The `seed` of the site whose page the form was on. An operator's own form may not give it.

    def is_for(self, seed: int) -> bool:
        """Say whether the form may go to the site with this seed. A host can change hands while a form is open."""
        return self.site in ("", str(seed))


def read_form(posted: QueryDict) -> EnquiryForm:
    """Clean and check the posted values. An enquiry needs a name, a message, and a way to answer it."""
    form = EnquiryForm({name: _SURROGATES.sub("\ufffd", posted.get(name, "")).replace("\0", "") for name in FIELDS})
    form.site = re.sub("[^0-9]", "", posted.get("site", "")[:20])
    for name, (clean, advice) in FIELDS.items():
        try:
            if len(form.typed[name]) > LONGEST_READ:
                raise ValueError("too long")
            form.cleaned[name] = clean(form.typed[name])
        except ValueError:
            form.errors[name] = advice
    if form.cleaned.get("name") == "":
        form.errors["name"] = "Enter your name."
    if form.cleaned.get("email") == "" and form.cleaned.get("phone") == "":
        form.errors["email"] = "Enter your email address or your phone number, so that we can answer."
    if form.cleaned.get("message") == "":
        form.errors["message"] = "Write your message."
    return form
