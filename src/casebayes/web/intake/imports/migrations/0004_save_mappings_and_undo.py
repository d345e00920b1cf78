import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_second_factor"),
        ("cases", "0006_undo_imports"),
        ("catalogue", "0001_initial"),
        ("imports", "0003_store_files_plain"),
    ]

    operations = [
        migrations.AddField(
            model_name="import",
            name="batch",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="cases.batch"
            ),
        ),
        migrations.AlterField(
            model_name="import",
            name="state",
            field=models.CharField(
                choices=[
                    ("checking", "Checking"),
                    ("faulty", "Needs attention"),
                    ("ready", "Ready to import"),
                    ("importing", "Importing"),
                    ("done", "Imported"),
                    ("discarded", "Discarded"),
                    ("undone", "Undone"),
                ],
                default="checking",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="SavedMapping",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(choices=[("reports", "Reports"), ("cases", "Cases")], max_length=10),
                ),
                ("name", models.CharField(max_length=80)),
                ("text", models.TextField()),
                ("digest", models.CharField(max_length=64)),
                ("saved_at", models.DateTimeField(auto_now=True)),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="catalogue.casemodel",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="accounts.team"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("team", "kind", "name"), name="one_mapping_per_name")
                ],
            },
        ),
    ]
