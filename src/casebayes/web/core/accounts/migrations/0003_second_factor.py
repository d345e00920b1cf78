from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0002_several_roles")]

    operations = [
        migrations.AddField(
            "user", "second_factor_since", models.DateTimeField(blank=True, editable=False, null=True)
        ),
    ]
