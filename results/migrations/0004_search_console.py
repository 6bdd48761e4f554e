from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from results.dialects import cluster_by_key


def cluster_tables(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    for name in ("SearchDay", "SearchMonth", "SearchSiteDay", "SearchTotal"):
        cluster_by_key(editor, apps.get_model("results", name))


class Migration(migrations.Migration):
    dependencies = [
        ("results", "0003_customer_reports"),
    ]

    operations = [
        migrations.CreateModel(
            name="SearchDay",
            fields=[
                ("host", models.BigIntegerField()),
                ("clicks", models.BigIntegerField()),
                ("impressions", models.BigIntegerField()),
                ("position_sum", models.FloatField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "day", "page", "host", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("day", models.DateField()),
                ("page", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="SearchImport",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("ended_at", models.DateTimeField()),
                ("user", models.CharField(max_length=150)),
                ("source", models.TextField()),
                ("summary", models.JSONField()),
            ],
            options={
                "permissions": [("import_search_console", "Can import from Search Console")],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="SearchMonth",
            fields=[
                ("host", models.BigIntegerField()),
                ("clicks", models.BigIntegerField()),
                ("impressions", models.BigIntegerField()),
                ("position_sum", models.FloatField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "month", "page", "host", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("month", models.DateField()),
                ("page", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="SearchSiteDay",
            fields=[
                ("host", models.BigIntegerField()),
                ("clicks", models.BigIntegerField()),
                ("impressions", models.BigIntegerField()),
                ("position_sum", models.FloatField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "site", "day", "host", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("site", models.IntegerField()),
                ("day", models.DateField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="SearchTotal",
            fields=[
                ("host", models.BigIntegerField()),
                ("clicks", models.BigIntegerField()),
                ("impressions", models.BigIntegerField()),
                ("position_sum", models.FloatField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "page", "first_day", "host", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("page", models.BigIntegerField()),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.RunPython(cluster_tables, migrations.RunPython.noop),
    ]
