"""What the catalogue's forms share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from django import forms
from django.core.exceptions import ValidationError
from django.forms.models import construct_instance

from .. import values
from ..errors import CatalogueRefusal

if TYPE_CHECKING:
    from ..service import Draft

Result = TypeVar("Result")

WIDE = {"class": "vTextField"}


def checked(clean: Callable[..., Result], *arguments: Any) -> Result:
    """Call one of the importer's cleaning functions, and turn its refusal into a form's error."""
    try:
        return clean(*arguments)
    except (CatalogueRefusal, ValueError) as error:
        raise ValidationError(as_sentence(str(error))) from None


def as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def line_field(**options: Any) -> forms.CharField:
    """Return an optional field for one line of text. Its cleaning function limits its length."""
    return forms.CharField(required=False, widget=forms.TextInput(WIDE), **options)


def lines_field(rows: int, **options: Any) -> forms.CharField:
    """Return an optional field for several lines of text. Its cleaning function limits its length."""
    return forms.CharField(required=False, widget=LinesInput({**WIDE, "rows": rows}), **options)


class LinesInput(forms.Textarea):
    """A text area that undoes the line ends which a browser posts, so that an untouched text is not a changed one."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        text = super().value_from_datadict(data, files, name)
        return text and text.replace("\r\n", "\n")


def miles_field(**options: Any) -> forms.FloatField:
    return forms.FloatField(min_value=0, max_value=values.MAX_MILES, **options)


def degrees_field(**options: Any) -> forms.FloatField:
    return forms.FloatField(min_value=-180, max_value=180, **options)


class CatalogueForm(forms.ModelForm):
    """The base of the catalogue's forms. It cleans the fields that several of them have."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.warnings: list[str] = []  # Shown once the row is saved.

    def cleaned_text(self, name: str, limit: int = 200) -> str:
        """Return a field's text, cleaned. A required field that cleaning leaves empty is refused."""
        text = checked(values.clean_text, self.cleaned_data[name], limit)
        if not text and self.fields[name].required:
            raise ValidationError(self.fields[name].error_messages["required"])
        return text

    def clean_name(self) -> str:
        return self.cleaned_text("name")

    def clean_key(self) -> str:
        return values.clean_id(self.cleaned_text("key", 253))

    def clean(self) -> dict[str, Any]:
        super().clean()
        return self.cleaned_data

    def others(self, model: Any) -> Any:
        """Return the model's rows, without the one that this form edits."""
        return model.objects.exclude(pk=self.instance.pk)


class ServiceForm(CatalogueForm):
    """A form whose fields clean their own values, and whose row as a whole is checked by `directories.service`."""

    def draft(self, row: Any) -> "Draft":
        """Return what the service is to check or save. `row` is the instance, with the form's values."""
        from ..service import Draft  # It loads the importer, which a start-up should not wait for.

        lists = {name: value for name, value in self.cleaned_data.items() if name in ("categories", "keywords")}
        return Draft(row, lists)

    def can_be_checked(self) -> bool:
        """Say whether enough of its fields are valid to make a draft."""
        return not self.errors

    def _post_clean(self) -> None:
        # Before the model's own validation, which would only name a constraint.
        if self.can_be_checked():
            self._check(construct_instance(self, self.instance, self._meta.fields, self._meta.exclude))
        super()._post_clean()  # type: ignore[misc]

    def _check(self, row: Any) -> None:
        from .. import service

        try:
            self.warnings += [warning.message for warning in service.check(self.draft(row))]
        except service.Refused as refusal:
            refused_already = set(self.errors)
            for problem in refusal.problems:
                if problem.field not in refused_already:
                    self.add_error(
                        problem.field if problem.field in self.fields else None, as_sentence(problem.message)
                    )
