from typing import Any

from django.db import migrations, models

import casebayes.web.core.accounts.models


def copy_role(apps: Any, _: object) -> None:
    users = apps.get_model("accounts", "User")._base_manager
    for role in set(users.values_list("role", flat=True)):
        users.filter(role=role).update(roles=[role])


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]

    operations = [
        migrations.AddField(
            "user",
            "roles",
            models.JSONField(default=list, validators=[casebayes.web.core.accounts.models.validate_roles]),
        ),
        migrations.RunPython(copy_role),
        migrations.RemoveField("user", "role"),
    ]
