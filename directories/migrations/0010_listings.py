from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("directories", "0009_texts"),
    ]

    operations = [
        migrations.AddField(
            model_name="site",
            name="hosting",
            field=models.CharField(choices=[("pages", "Pages"), ("listing", "Listing")], default="pages", max_length=7),
        ),
        migrations.AlterField(
            model_name="site",
            name="domain",
            field=models.CharField(blank=True, db_index=True, max_length=253),
        ),
        migrations.AddConstraint(
            model_name="site",
            constraint=models.UniqueConstraint(
                condition=models.Q(("domain__gt", "")), fields=("domain",), name="site_domain_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="site",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("domain__gt", ""), ("hosting", "pages")),
                    models.Q(("hosting", "listing"), ("kind", "customer")),
                    _connector="OR",
                ),
                name="site_hosted_on_domain",
            ),
        ),
    ]
