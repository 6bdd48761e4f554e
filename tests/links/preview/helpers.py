import json
from io import StringIO

import numpy as np
from django.apps import apps
from django.core.management import call_command
from django.db import connections

from links.models import Page
from links.pagestore import page_store, withdrawn
from links.pagestore.base import MARK, POINTER, WITHDRAWN, WITHDRAWN_STAMP


def output_of(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output, stderr=StringIO())
    return output.getvalue()


def dry_run(*flags):
    return json.loads(output_of("build_links", "--dry-run", "--json", "--workers=1", *flags))


def everything_stored():
    """Return every row but the admin's own, the next row ids, and what the page store holds."""
    rows = {
        model._meta.label: sorted(map(repr, model._base_manager.values_list()))
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label in ("directories", "links", "admin")
    }
    for connection in connections.all():
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute("SELECT name, seq FROM sqlite_sequence")
            else:
                cursor.execute("SELECT sequencename, last_value FROM pg_sequences")
            rows[connection.alias] = sorted(row for row in cursor.fetchall() if row[0].startswith(("dir", "links")))
    pages = np.array(sorted(Page.objects.values_list("id", flat=True)), np.int64)
    store = page_store()
    named = store.get(POINTER, MARK, WITHDRAWN, WITHDRAWN_STAMP)
    return rows, named, store.get_pages(pages), store.all_content(), withdrawn.current_document()
