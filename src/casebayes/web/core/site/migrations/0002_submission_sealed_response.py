from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("site", "0001_initial")]

    operations = [
        migrations.AddField("submission", "sealed_response", models.BinaryField(null=True)),
        migrations.AddIndex(
            "submission",
            models.Index(
                fields=["created_at"],
                condition=models.Q(sealed_response__isnull=False),
                name="sealed_responses",
            ),
        ),
    ]
