"""Key dates that had passed before there was a list of reasons are history, and wait for nobody."""

from typing import Any

from django.db import migrations
from django.utils import timezone


def settle(apps: Any, schema_editor: Any) -> None:
    record, now = apps.get_model("cases", "ReasonRecord"), timezone.now()
    past = apps.get_model("people", "KeyDate").objects.filter(date__lt=timezone.localdate(), ended_on=None)
    record.objects.bulk_create(
        record(case_id=case, kind="key_date", identity=f"{kind}:{date}", since=date, dealt_at=now)
        for case, kind, date in past.values_list("case", "kind", "date").distinct()
    )
    # PostgreSQL would not alter these tables later in the upgrade while their checks were put off.
    schema_editor.connection.check_constraints([record._meta.db_table])


class Migration(migrations.Migration):
    dependencies = [("cases", "0004_attention_and_concern"), ("people", "0001_initial")]
    operations = [migrations.RunPython(settle, migrations.RunPython.noop)]
