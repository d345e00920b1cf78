from typing import Any

from django.db import migrations

from casebayes.web.core.accounts.factor_secrets import digest, seal


def seal_secrets(apps: Any, editor: Any) -> None:
    for label, field, hide in [
        ("otp_totp.TOTPDevice", "key", seal),
        ("otp_static.StaticToken", "token", digest),
    ]:
        rows = apps.get_model(label)._base_manager.using(editor.connection.alias)
        for pk, secret in list(rows.values_list("pk", field)):
            rows.filter(pk=pk).update(**{field: hide(secret)})


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_email_alerts"),
        ("otp_static", "0001_initial"),
        ("otp_totp", "0001_initial"),
    ]

    operations = [migrations.RunPython(seal_secrets)]
