from typing import Any

from django.db import migrations


def move_to_corrections(apps: Any, editor: Any) -> None:
    attachments = apps.get_model("attachments", "Attachment")._base_manager.using(editor.connection.alias)
    corrected = attachments.filter(report__corrections__isnull=False)
    while moves := list(corrected.values_list("pk", "report__corrections")):
        for pk, correction in moves:
            attachments.filter(pk=pk).update(report=correction)


class Migration(migrations.Migration):
    dependencies = [("attachments", "0002_file_texts")]

    operations = [migrations.RunPython(move_to_corrections)]
