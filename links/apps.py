from typing import Any

from django.apps import AppConfig

from directories.signals import catalogue_changed, publication_wanted


def _withdraw(changes: list[dict[str, Any]], **signal: Any) -> None:
    """Publish the withdrawn set. The import waits until now, so that `django.setup()` does not load NumPy."""
    from links.pagestore.withdrawn_changes import on_catalogue_changed

    on_catalogue_changed(changes)


def _tell_what_is_published(**signal: Any) -> object:
    """Answer an import that must know whether to hold a withdrawal."""
    from links.database.publication import publication

    return publication()


class LinksConfig(AppConfig):
    name = "links"

    def ready(self) -> None:
        catalogue_changed.connect(_withdraw)
        publication_wanted.connect(_tell_what_is_published)
