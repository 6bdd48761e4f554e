"""Who changed the catalogue, when and from what."""

from typing import Any

from django.db import models

# What the importer remembers about a row. Staff neither set nor see these.
BOOKKEEPING = frozenset(
    {"built_in", "implied", "indexed_name", "linked_hosts", "locality_keys", "placed_by", "time_zone", "went_missing"}
)


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Return each field's name, old value and new value, as staff should read them."""
    hidden = BOOKKEEPING | {"kind"}
    if not old:  # No row is held when it is added.
        hidden |= {"withdrawal_held"}
    names = [name for name in old | new if name not in hidden]
    return [
        ("id" if name == "key" else name.replace("_", " "), _text(old.get(name)), _text(new.get(name)))
        for name in names
    ]


def _text(value: object) -> str:
    if isinstance(value, list | tuple):
        return " | ".join(value)
    if isinstance(value, dict):
        return " | ".join(f"{name}: {text}" for name, text in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


class Change(models.Model):
    """One change to one row. It names users and rows by value, so it outlives them."""

    class Action(models.TextChoices):
        ADDED = "added"
        CHANGED = "changed"
        RETIRED = "retired"
        REMOVED = "removed"

    class Kind(models.TextChoices):
        """The names of the catalogue's models."""

        CUSTOMER = "customer"
        BRANCH = "branch"
        DIRECTORY = "directory"
        KEYWORD = "keyword"
        CATEGORY = "category"
        LOCALITY = "locality"
        OPT_OUT = "optout", "Opt-out"
        EXCLUSION = "exclusion"
        PIN = "pin"
        SWITCHES = "switches"
        TEXT = "text"

    at = models.DateTimeField("when", db_index=True)  # Indexed to find the changes that wait for a build.
    user = models.CharField("who", max_length=150)
    source = models.CharField(max_length=200)
    kind = models.CharField(max_length=20, choices=Kind)
    row_id = models.IntegerField(null=True)
    customer_id = models.IntegerField(null=True, db_index=True)  # Indexed for a customer's history and its rules'.
    label = models.CharField("what", max_length=300)
    action = models.CharField(max_length=7, choices=Action)
    old = models.JSONField(default=dict)
    new = models.JSONField(default=dict)

    class Meta:
        default_permissions = ["view"]
        indexes = [models.Index(fields=["kind", "row_id"], name="change_of_row")]  # A row's History button.

    def __str__(self) -> str:
        return f"{self.label}: {self.action}"

    def differences(self) -> list[tuple[str, str, str]]:
        return differences(self.old, self.new)


class WriteLock(models.Model):
    """A single row that every writer locks, so that what it checked is still true when it writes."""

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "the catalogue's write lock"
