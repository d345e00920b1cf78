import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("attachments", "0003_files_follow_corrections"),
        ("cases", "0011_case_types_and_tags"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="attachment",
            name="attachment_has_one_holder",
        ),
        migrations.AddField(
            model_name="attachment",
            name="document",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="attachments",
                to="cases.sourcedocument",
            ),
        ),
        migrations.AddConstraint(
            model_name="attachment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("document", None), ("note", None), ("report__isnull", False)),
                    models.Q(("document", None), ("note__isnull", False), ("report", None)),
                    models.Q(("document__isnull", False), ("note", None), ("report", None)),
                    _connector="OR",
                ),
                name="attachment_has_one_holder",
            ),
        ),
    ]
