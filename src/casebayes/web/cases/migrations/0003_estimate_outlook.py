from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("cases", "0002_index_withdrawn_reports")]

    operations = [migrations.AddField("estimate", "outlook", models.JSONField(null=True))]
