import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0005_settle_past_key_dates"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="undoes",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="cases.batch"
            ),
        ),
    ]
