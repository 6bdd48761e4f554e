from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from links.database.backends import backend_for


def shape_inbound_index(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    backend_for(editor.connection.alias).shape_inbound_index(editor, apps.get_model("links", "Link"))


class Migration(migrations.Migration):
    dependencies = [("links", "0003_content_records")]

    # Older code reads the new index as it did the old, so there is nothing to undo.
    operations = [migrations.RunPython(shape_inbound_index, migrations.RunPython.noop)]
