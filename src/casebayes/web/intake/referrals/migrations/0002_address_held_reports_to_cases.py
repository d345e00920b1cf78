"""Reports that were queued for a case hidden from their sender become visible to its holders alone."""

from typing import Any

from django.db import migrations


def address_to_cases(apps: Any, _: object) -> None:
    cases = apps.get_model("cases", "Case").objects
    loose = apps.get_model("intake", "Referral").objects.filter(case=None)
    for item in list(loose.filter(reference_key__in=cases.values("reference_key")).exclude(reference_key="")):
        case = cases.get(reference_key=item.reference_key)
        if case.team_id == item.team_id or case.created_at <= item.created_at:
            loose.filter(pk=item.pk).update(case=case.merged_into_id or case.pk)


class Migration(migrations.Migration):
    dependencies = [("intake", "0001_initial")]

    operations = [
        migrations.RemoveField("heldreport", "identity"),
        migrations.RunPython(address_to_cases, migrations.RunPython.noop),
    ]
