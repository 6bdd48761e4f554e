from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from common.places import comparable_name
from common.sql import update_rows


def index_names(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    locality = apps.get_model("directories", "Locality")
    names = locality.objects.using(schema_editor.connection.alias).values_list("name", "id")
    update_rows(locality, ["indexed_name"], [(comparable_name(name)[:100], row_id) for name, row_id in names])


class Migration(migrations.Migration):
    dependencies = [("directories", "0011_pages_urls")]

    operations = [
        migrations.AddField(
            model_name="locality",
            name="indexed_name",
            field=models.CharField(blank=True, db_index=True, editable=False, max_length=100),
        ),
        migrations.RunPython(index_names, migrations.RunPython.noop),
    ]
