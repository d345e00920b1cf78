from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("workshop", "0001_initial")]

    operations = [
        migrations.AddField("revision", "earlier_authors", models.JSONField(blank=True, default=list)),
    ]
