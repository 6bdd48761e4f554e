from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from results.dialects import cluster_by_key


def cluster_tables(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    for name in ("PageDay", "PageMonth", "SiteDay", "FirstCrawl"):
        cluster_by_key(editor, apps.get_model("results", name))


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="CountedDay",
            fields=[
                ("day", models.DateField(primary_key=True, serialize=False)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="PageDay",
            fields=[
                ("page", models.BigIntegerField()),
                (
                    "kind",
                    models.SmallIntegerField(
                        choices=[
                            (1, "View"),
                            (2, "Arrival from a directory"),
                            (3, "Enquiry"),
                            (10, "Call"),
                            (11, "Directions"),
                            (12, "Website"),
                            (13, "Booking"),
                            (20, "Google"),
                            (21, "Bing"),
                            (22, "Apple"),
                            (23, "DuckDuckGo"),
                            (24, "Yandex"),
                            (25, "Baidu"),
                            (26, "Other search engines"),
                        ]
                    ),
                ),
                ("directory", models.IntegerField()),
                ("count", models.BigIntegerField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "day",
                        "page",
                        "kind",
                        "directory",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("day", models.DateField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="PageMonth",
            fields=[
                ("page", models.BigIntegerField()),
                (
                    "kind",
                    models.SmallIntegerField(
                        choices=[
                            (1, "View"),
                            (2, "Arrival from a directory"),
                            (3, "Enquiry"),
                            (10, "Call"),
                            (11, "Directions"),
                            (12, "Website"),
                            (13, "Booking"),
                            (20, "Google"),
                            (21, "Bing"),
                            (22, "Apple"),
                            (23, "DuckDuckGo"),
                            (24, "Yandex"),
                            (25, "Baidu"),
                            (26, "Other search engines"),
                        ]
                    ),
                ),
                ("directory", models.IntegerField()),
                ("count", models.BigIntegerField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "month",
                        "page",
                        "kind",
                        "directory",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("month", models.DateField()),
            ],
            options={
                "abstract": False,
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="SiteDay",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "site", "day", "kind", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("site", models.IntegerField()),
                ("day", models.DateField()),
                (
                    "kind",
                    models.SmallIntegerField(
                        choices=[
                            (1, "View"),
                            (2, "Arrival from a directory"),
                            (3, "Enquiry"),
                            (10, "Call"),
                            (11, "Directions"),
                            (12, "Website"),
                            (13, "Booking"),
                            (20, "Google"),
                            (21, "Bing"),
                            (22, "Apple"),
                            (23, "DuckDuckGo"),
                            (24, "Yandex"),
                            (25, "Baidu"),
                            (26, "Other search engines"),
                        ]
                    ),
                ),
                ("count", models.BigIntegerField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="FirstCrawl",
            fields=[
                ("page", models.BigIntegerField(primary_key=True, serialize=False)),
                ("day", models.DateField()),
            ],
            options={
                "default_permissions": (),
                "indexes": [models.Index(fields=["day"], name="first_crawl_day")],
            },
        ),
        migrations.RunPython(cluster_tables, migrations.RunPython.noop),
    ]
