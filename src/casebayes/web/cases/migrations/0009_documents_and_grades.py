from typing import Any

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def keep_usual_scheme(apps: Any, schema_editor: Any) -> None:
    """A unit that has mostly graded in the Admiralty scheme goes on being offered it."""
    reports = apps.get_model("cases", "Report").objects
    admiralty = reports.filter(grade__in=[a + b for a in "ABCDEF" for b in "123456"]).count()
    if admiralty > reports.filter(grade__in=[a + b for a in "123" for b in "ABCDE"]).count():
        apps.get_model("cases", "SchemeChoice").objects.create(scheme="admiralty")


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0008_dissenters_and_briefs"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="SchemeChoice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "scheme",
                    models.CharField(
                        choices=[
                            ("uk", "UK 3x5x2: sources 1 to 3, and information A to E"),
                            ("admiralty", "Admiralty (NATO): sources A to F, and information 1 to 6"),
                        ],
                        max_length=20,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SourceDocument",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("date", models.DateField()),
                ("origin", models.CharField(max_length=200)),
                ("grade", models.CharField(blank=True, max_length=40)),
                (
                    "handling",
                    models.CharField(
                        choices=[("P", "P: may be shared"), ("C", "C: shared only on conditions")],
                        default="C",
                        max_length=1,
                    ),
                ),
                (
                    "nature",
                    models.CharField(
                        blank=True, choices=[("fact", "Fact"), ("opinion", "Opinion")], max_length=10
                    ),
                ),
                ("text", models.TextField(blank=True, max_length=200000)),
                ("key", models.CharField(blank=True, max_length=200)),
                ("withdrawn", models.DateField(blank=True, null=True)),
                (
                    "withdrawal_reason",
                    models.TextField(
                        blank=True,
                        max_length=20000,
                        validators=[django.core.validators.MaxLengthValidator(20000)],
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="cases.case",
                    ),
                ),
                (
                    "note",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="cases.note",
                    ),
                ),
                ("reports", models.ManyToManyField(blank=True, related_name="documents", to="cases.report")),
                (
                    "withdrawn_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RunPython(keep_usual_scheme, migrations.RunPython.noop),
    ]
