"""Tells Django which database holds the results."""

from typing import Any

from django.conf import settings
from django.db.models import Model


class ResultsRouter:
    """Sends this app's tables to the database that `RESULTS_DATABASE` names.

    On SQLite that is a file of its own, with the alias "results", so that counts and imports never wait for each
    other. On a database server it is the default database. An answer of `None` leaves the choice to Django.
    """

    def db_for_read(self, model: type[Model], **hints: Any) -> str | None:
        return settings.RESULTS_DATABASE if model._meta.app_label == "results" else None

    db_for_write = db_for_read

    def allow_migrate(self, db: str, app_label: str, model_name: str | None = None, **hints: Any) -> bool | None:
        if app_label == "results":
            return db == settings.RESULTS_DATABASE
        if db == "results":
            return (app_label, model_name) == ("common", "counterreceipt")  # It is written along with the counts.
        return None
