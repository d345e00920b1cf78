from datetime import date, timedelta

from django.db import migrations, models
from django.utils import timezone


def a_year_from_the_upgrade() -> date:
    return timezone.localdate() + timedelta(days=365)


class Migration(migrations.Migration):
    dependencies = [("api", "0001_initial")]

    operations = [
        migrations.AddField(
            "token", "expires_on", models.DateField(default=a_year_from_the_upgrade), preserve_default=False
        ),
    ]
