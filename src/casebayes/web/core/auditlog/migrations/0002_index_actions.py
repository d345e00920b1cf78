from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("auditlog", "0001_initial")]

    operations = [
        migrations.AddIndex("entry", models.Index(fields=["action", "at"], name="log_entries_by_action")),
    ]
