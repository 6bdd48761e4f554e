"""The shortener's API now asks for permissions. Keys that would stop working are exempt until staff decide."""

from typing import Any

from django.db import migrations, models
from django.db.models import Q


def exempt_keys(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    permissions = apps.get_model("auth", "Permission").objects.using(database)
    needed = permissions.filter(content_type__app_label="shortener", codename__in=["add_shortlink", "change_shortlink"])
    keys = apps.get_model("apis", "ApiKey").objects.using(database)
    for key in list(keys.filter(revoked_at=None, owner__is_active=True).select_related("owner")):
        held = needed.filter(Q(user=key.owner) | Q(group__user=key.owner)).values_list("codename", flat=True)
        if not (key.owner.is_staff and (key.owner.is_superuser or len(set(held)) == 2)):
            keys.filter(pk=key.pk).update(is_exempt=True)


class Migration(migrations.Migration):
    dependencies = [("apis", "0001_initial"), ("auth", "0012_alter_user_first_name_max_length")]

    operations = [
        migrations.AddField(
            model_name="apikey", name="is_exempt", field=models.BooleanField(default=False, editable=False)
        ),
        migrations.RunPython(exempt_keys, migrations.RunPython.noop),
    ]
