"""Lets every screen of the demo say that its figures are made up."""

from typing import Any

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest

from results.reading import is_made_up

CATALOGUE_FOLDER = "demo-catalogue"


def notice(request: HttpRequest) -> dict[str, Any]:
    """A context processor. Only in the demo's own DATA_DIR does it cost a query."""
    return {"made_up_figures": _shows_made_up} if (settings.DATA_DIR / CATALOGUE_FOLDER).is_dir() else {}


def _shows_made_up() -> bool:
    try:
        return is_made_up()
    except DatabaseError:  # The other screens go on without the results' file.
        return False
