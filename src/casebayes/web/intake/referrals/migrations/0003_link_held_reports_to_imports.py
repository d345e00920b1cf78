import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0006_undo_imports"),
        ("intake", "0002_address_held_reports_to_cases"),
    ]

    operations = [
        migrations.AddField(
            model_name="heldreport",
            name="batch",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="cases.batch"
            ),
        ),
    ]
