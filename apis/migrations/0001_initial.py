"""Takes the API keys over from the shortener. Their table stays where it is."""

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import apis.models


def moving_content_type(old_label: str, new_label: str) -> Any:
    """Return a step that moves the keys' content type, and with it their permissions and the admin's log."""

    def move(apps: Any, schema_editor: Any) -> None:
        types = apps.get_model("contenttypes", "ContentType").objects.db_manager(schema_editor.connection.alias)
        types.filter(app_label=old_label, model="apikey").update(app_label=new_label)
        types.clear_cache()

    return move


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("contenttypes", "0002_remove_content_type_name"),
        ("shortener", "0002_api_keys_move_out"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="ApiKey",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("name", models.CharField(help_text="What will use the key.", max_length=100)),
                        ("prefix", models.CharField(editable=False, max_length=12, verbose_name="starts with")),
                        ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                        (
                            "created_at",
                            models.DateTimeField(
                                default=django.utils.timezone.now, editable=False, verbose_name="created"
                            ),
                        ),
                        ("revoked_at", models.DateTimeField(editable=False, null=True, verbose_name="revoked")),
                        (
                            "owner",
                            models.ForeignKey(
                                editable=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="api_keys",
                                to=settings.AUTH_USER_MODEL,
                            ),
                        ),
                    ],
                    options={"db_table": "shortener_apikey", "verbose_name": "API key"},
                ),
            ]
        ),
        migrations.AddField(
            model_name="apikey", name="scopes", field=models.JSONField(default=apis.models.default_scopes)
        ),
        migrations.CreateModel(
            name="KeyAllowance",
            fields=[
                ("caller", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("ends_at", models.DateTimeField()),
                ("spent", models.PositiveIntegerField()),
            ],
            options={"abstract": False, "default_permissions": ()},
        ),
        migrations.RunPython(moving_content_type("shortener", "apis"), moving_content_type("apis", "shortener")),
    ]
