from typing import Any

from django.conf import settings
from django.core.management.commands import migrate
from django.db import DEFAULT_DB_ALIAS


class Command(migrate.Command):
    help = "Creates or upgrades the tables, in every file when the database is SQLite."

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        if options["database"] == DEFAULT_DB_ALIAS:
            for alias in sorted({settings.LINKS_DATABASE, settings.RESULTS_DATABASE} - {DEFAULT_DB_ALIAS}):
                super().handle(*args, **{**options, "database": alias, "verbosity": 0})
