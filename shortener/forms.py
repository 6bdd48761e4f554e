"""The form at /shorten/, and the admin's forms."""

from typing import Any

from django import forms
from django.conf import settings

from . import codes, customers, targets, writes
from .errors import FieldRefused
from .models import BlockedDomain, ShortLink

_VERBATIM = {"autocapitalize": "none", "autocomplete": "off", "spellcheck": "false"}
TAGS_HELP = "With commas between them, such as flyer, spring. Links with different tags are counted apart."
FORWARD_HELP = "Passes on what follows a ? in the short link, such as ?utm_source=van."


def _customer_field() -> forms.CharField:
    """Return the input that `shortener/customer_suggestions.html` makes suggestions for."""
    widget = forms.TextInput({"list": "customers", "class": "vTextField", **_VERBATIM})
    return forms.CharField(required=False, help_text="Its name, domain or id.", widget=widget)


class ShortenForm(forms.Form):
    """The form at /shorten/. It only converts what was typed; `writes.shorten` checks it, as for the API."""

    # This is a text input because, in a URL input, a browser refuses an address that has no scheme.
    url = forms.CharField(
        label="Long address",
        strip=False,
        error_messages={"required": "Paste the address to shorten."},
        widget=forms.TextInput({"inputmode": "url", "placeholder": "example.com/a/long/address", **_VERBATIM}),
    )
    customer = _customer_field()
    tags = forms.CharField(required=False, help_text=TAGS_HELP, widget=forms.TextInput({"autocapitalize": "none"}))
    forward_query = forms.BooleanField(label="Forward the query string", required=False, help_text=FORWARD_HELP)
    alias = forms.CharField(
        required=False,
        max_length=codes.MAX_LENGTH,
        help_text="Your own ending, such as spring-sale, instead of six random characters.",
        widget=forms.TextInput(_VERBATIM),
    )
    expires_at = forms.DateTimeField(
        label="Expires",
        required=False,
        help_text=f"The time zone is {settings.TIME_ZONE}.",
        widget=forms.DateTimeInput({"type": "datetime-local"}),
    )
    max_visits = forms.IntegerField(
        label="Maximum visits",
        required=False,
        min_value=1,
        help_text="Bots and link previews do not use them up.",
    )

    def __init__(self, *args: Any, user: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        if not customers.may_view(user):
            del self.fields["customer"]

    def sections(self) -> list[tuple[str, list[forms.BoundField], bool]]:
        """Return each folded part of the form: its heading, its fields, and whether any of them is filled in."""
        parts = {
            "Campaign": ["customer", "tags", "forward_query"],
            "Alias and limits": ["alias", "expires_at", "max_visits"],
        }
        fields = {heading: [self[name] for name in names if name in self.fields] for heading, names in parts.items()}
        return [(heading, part, any(field.value() for field in part)) for heading, part in fields.items()]


class EditForm(forms.ModelForm):
    """The admin's form for changing a link."""

    class Meta:
        model = ShortLink
        fields = ["url", "title", "expires_at", "max_visits", "disabled", "tags", "forward_query"]
        widgets = {"url": forms.Textarea({"rows": 3, **_VERBATIM})}
        help_texts = {"max_visits": "Counts the visits so far too.", "tags": TAGS_HELP, "forward_query": FORWARD_HELP}

    def clean(self) -> None:
        # Only changed fields are checked, so a link can still be disabled after its domain has been blocked.
        for field in set(self.changed_data) & set(self.cleaned_data):
            try:
                writes.CLEANERS[field](self.cleaned_data[field])  # `writes.edit` stores the cleaned value.
            except FieldRefused as refusal:
                self.add_error(field, str(refusal))


class EditFormWithCustomer(EditForm):
    """The form for changing a link, for a user who may view customers."""

    customer = _customer_field()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        customers.attach([self.instance])
        self.initial["customer"] = str(self.instance.customer or "")


class BlockedDomainForm(forms.ModelForm):
    class Meta:
        model = BlockedDomain
        fields = ["domain", "reason"]

    def clean_domain(self) -> str:
        try:
            return targets.clean_domain(self.cleaned_data["domain"])
        except FieldRefused:
            raise forms.ValidationError("That is not a domain. One looks like example.com.") from None


class ImportForm(forms.Form):
    file = forms.FileField(help_text="CSV or XLSX, as YOURLS, Shlink, Bitly, Dub, Kutt or Linkloom exports it.")
    skip_invalid = forms.BooleanField(
        label="Skip invalid rows", required=False, help_text="Otherwise one invalid row stops the import."
    )
