from typing import Any

from django.db import migrations


def credit_dissents(apps: Any, _: object) -> None:
    """The copy on a case's file stood in the name of whoever adopted the plan."""
    copies = apps.get_model("cases", "Dissent")._base_manager
    for dissent in apps.get_model("panel", "PlanDissent")._base_manager.exclude(case=None):
        own = copies.filter(case=dissent.case_id, author=dissent.plan.author_id, decision=None)
        own.filter(text__startswith=f"{dissent.by}, on the plan of ").update(by=dissent.by)


class Migration(migrations.Migration):
    dependencies = [("panel", "0003_meetings")]

    operations = [migrations.RunPython(credit_dissents, migrations.RunPython.noop)]
