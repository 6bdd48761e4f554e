"""The API keys now belong to the `apis` app, whose first migration takes over their table."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("shortener", "0001_initial")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel(name="ApiKey")])]
