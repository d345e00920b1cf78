from typing import Any

from django.db import migrations, models


def note_last_recorded(apps: Any, schema_editor: Any) -> None:
    case, report = apps.get_model("cases", "Case"), apps.get_model("cases", "Report")
    staged = apps.get_model("cases", "Batch").objects.filter(published_at=None)
    rows = report._base_manager.filter(case=models.OuterRef("pk")).exclude(signal__in=("opened", "closed"))
    latest = rows.exclude(batch__in=staged).order_by("-recorded").values("recorded")[:1]
    # The others get theirs with their next estimate.
    case.objects.exclude(estimated_on=None).update(last_recorded=models.Subquery(latest))
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()  # Or a later migration could not alter the table.


class Migration(migrations.Migration):
    dependencies = [("cases", "0009_documents_and_grades")]

    operations = [
        migrations.AddField("case", "last_recorded", models.DateField(blank=True, null=True)),
        migrations.AddIndex(
            "case", models.Index(fields=["flag_kinds"], name="cases_case_flag_ki_1737e8_idx")
        ),
        migrations.AddIndex(
            "case",
            models.Index(condition=models.Q(risk_at_large__isnull=False), fields=["id"], name="cases_held"),
        ),
        migrations.AddIndex(
            "reasonrecord",
            models.Index(
                condition=models.Q(addressee__isnull=False, dealt_at=None),
                fields=["kind", "addressee"],
                name="reasons_addressed",
            ),
        ),
        migrations.RunPython(note_last_recorded, migrations.RunPython.noop),
    ]
