"""Releases 0.1.0 and 0.2.0 named a job's task by its function's import path."""

from django.apps.registry import Apps
from django.db import migrations

NAMES = {
    "accuracy.tasks.audit_estimates": "audit.estimates",
    "accuracy.tasks.audit_file": "audit.file",
    "caseload.tasks.export_cases": "caseload.export",
    "imports.tasks.work_on": "import.run",
    "panel.tasks.replay_history": "panel.replay",
    "workshop.tasks.check_version": "model.check",
    "workshop.tasks.go_live": "model.go_live",
    "workshop.tasks.preview_version": "model.preview",
    "workshop.tasks.study": "model.study",
}


def name_tasks(apps: Apps, _: object) -> None:
    for path, name in NAMES.items():
        apps.get_model("jobs", "Job").objects.filter(kind=f"casebayes.web.{path}").update(kind=name)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]
    operations = [migrations.RunPython(name_tasks)]
