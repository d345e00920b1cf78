from typing import Any

from django.db import migrations

from casebayes.web.panel.services.dissents import text_for_case_file


def take_comparisons_off_case_files(apps: Any, _: object) -> None:
    """Only the copy changes. The plan keeps the dissent whole."""
    copies = apps.get_model("cases", "Dissent")._base_manager
    stamps = apps.get_model("search", "Stamp")._base_manager
    for dissent in apps.get_model("panel", "PlanDissent")._base_manager.exclude(case=None):
        if (safe := text_for_case_file(dissent)) != dissent.text:
            for copy in copies.filter(case=dissent.case_id, decision=None, text__endswith=dissent.text):
                if copy.text.startswith(f"{dissent.by}, on the plan of "):
                    copies.filter(pk=copy.pk).update(text=copy.text.removesuffix(dissent.text) + safe)
                    # The search index holds the old words until the case is indexed again.
                    stamps.filter(case=copy.case_id).update(changed_at=None)


class Migration(migrations.Migration):
    dependencies = [("panel", "0001_initial"), ("search", "0001_initial")]

    operations = [migrations.RunPython(take_comparisons_off_case_files, migrations.RunPython.noop)]
