"""The form of a text, which can be sent for a preview instead of being saved."""

from typing import Any

from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils.html import format_html

from ..models import Scope, Text
from ..models.texts import text_key
from ..page_texts import MAX_TEXT_LENGTH, TOO_MANY_TEXTS, clean_page_text, has_room_for_texts, text_warnings
from .base import CatalogueForm, LinesInput, checked

PREVIEW = "_preview"  # The name of the button.

HELP = (
    "Markdown: <code>## Heading</code>, <code>**bold**</code>, <code>- list</code>, "
    "<code>[words](https://address)</code>. Each page fills in <code>{name}</code>, <code>{keyword}</code> "
    "(<code>{Keyword}</code> starts a sentence) and <code>{locality}</code>. HTML is shown as it is typed, images are "
    f"left out, and a link to another of your sites becomes plain words. Up to {MAX_TEXT_LENGTH:,} characters."
)


class TextForm(CatalogueForm):
    class Meta:
        widgets = {"text": LinesInput({"class": "vLargeTextField", "rows": 12})}
        help_texts = {"text": HELP}

    @property
    def is_preview(self) -> bool:
        return PREVIEW in self.data

    def is_valid(self) -> bool:
        """Say whether the form may be saved. A preview may not, so the admin shows it again with what was typed."""
        return super().is_valid() and not self.is_preview

    def clean_text(self) -> str:
        text = checked(clean_page_text, self.cleaned_data["text"])
        if not text:
            raise ValidationError(self.fields["text"].error_messages["required"])
        return text

    def clean(self) -> dict[str, Any]:
        values = super().clean()
        if self.errors:
            return values
        site, keyword, locality = values["site"], values["keyword"], values["locality"]
        key = text_key(site and site.pk, keyword and keyword.pk, locality and locality.pk)
        if twin := self.others(Text).filter(key=key).first():
            address = reverse("admin:directories_text_change", args=[twin.pk])
            message = 'There is already a text for {}. <a href="{}" target="_blank">Edit that one</a> instead.'
            raise ValidationError(format_html(message, twin, address))
        if not self.instance.pk and not has_room_for_texts(1):
            raise ValidationError(TOO_MANY_TEXTS)
        self.warnings = text_warnings(values["text"], bool(keyword and locality and keyword.scope == Scope.NATIONAL))
        return values
