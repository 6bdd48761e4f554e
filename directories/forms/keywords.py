"""The forms of keywords and categories, and the field in which staff choose a customer's keywords or type new ones."""

from typing import Any

from django import forms
from django.contrib.admin.widgets import AutocompleteSelectMultiple
from django.core.exceptions import ValidationError

from .. import values
from ..models import Category, Keyword
from ..slugs import keyword_slug
from .base import CatalogueForm, checked

# The browser sends a chosen keyword as its row id, and a typed one after this prefix. See typed-keywords.js.
TYPED = "new:"


def _split(submitted: Any) -> tuple[list[str], list[str]]:
    """Return the row ids and the typed phrases among a field's values."""
    items = [str(item) for item in submitted or ()]
    return (
        [item for item in items if not item.startswith(TYPED)],
        [item.removeprefix(TYPED) for item in items if item.startswith(TYPED)],
    )


def _is_stored(phrase: str) -> bool:
    return Keyword.objects.filter(key=phrase.strip().casefold()).exists()


class KeywordsWidget(AutocompleteSelectMultiple):
    """The admin's autocomplete box, which also offers what was typed as a new keyword."""

    def build_attrs(self, base_attrs: Any, extra_attrs: Any = None) -> dict[str, Any]:
        return super().build_attrs(base_attrs, extra_attrs) | {"data-tags": "true"}

    def optgroups(self, name: str, value: Any, attrs: Any = None) -> Any:
        """List the chosen keywords, then the typed ones, which a form that is shown again must not lose."""
        row_ids, phrases = _split(value)
        groups = super().optgroups(name, [row_id for row_id in row_ids if row_id.isdecimal()], attrs)
        options = groups[0][1]
        for phrase in phrases:
            options.append(self.create_option(name, TYPED + phrase, f"{phrase} (new keyword)", True, len(options)))
        return groups

    @property
    def media(self) -> forms.Media:
        return super().media + forms.Media(js=["admin/js/autocomplete.js", "directories/typed-keywords.js"])


class KeywordsField(forms.ModelMultipleChoiceField):
    """Cleans to a list of keywords. The service stores those that are new, and revives those that are retired."""

    def clean(self, value: Any) -> Any:
        row_ids, phrases = _split(self.prepare_value(value))
        by_key = {keyword.key: keyword for keyword in super().clean(row_ids)}
        for typed in [part for whole in phrases for part in values.split_at_semicolons(whole, _is_stored)]:
            phrase = checked(values.clean_item, typed, 200)
            checked(keyword_slug, phrase)
            key = phrase.casefold()
            if key not in by_key:
                by_key[key] = Keyword.objects.filter(key=key).first() or Keyword(key=key, phrase=phrase, implied=True)
        return list(by_key.values())


class KeywordForm(CatalogueForm):
    def clean_phrase(self) -> str:
        phrase = checked(values.clean_item, self.cleaned_text("phrase"), 200)
        checked(keyword_slug, phrase)
        if twin := self.others(Keyword).filter(key=phrase.casefold()).first():
            raise ValidationError(f"The keyword “{twin}” exists already, and is {twin.status}.")
        return phrase


class CategoryForm(CatalogueForm):
    def clean_name(self) -> str:
        """Keep the name's capitals, which pages show. Files name a category in any case, so it may have no twin."""
        name = checked(values.clean_item, self.cleaned_text("name"), 100)
        for other in self.others(Category).values_list("name", flat=True):
            if other.lower() == name.lower():
                raise ValidationError(f"The category “{other}” exists already.")
        return name
