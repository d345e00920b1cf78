import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0007_summaries_and_safety_plans"),
    ]

    operations = [
        migrations.AddField(
            model_name="disclosure",
            name="request",
            field=models.TextField(
                blank=True, max_length=20000, validators=[django.core.validators.MaxLengthValidator(20000)]
            ),
        ),
        migrations.AddField(
            model_name="disclosure",
            name="summary",
            field=models.TextField(
                blank=True, max_length=20000, validators=[django.core.validators.MaxLengthValidator(20000)]
            ),
        ),
        migrations.AddField(
            model_name="disclosure",
            name="with_figure",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="disclosure",
            name="with_people",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="dissent",
            name="by",
            field=models.CharField(blank=True, max_length=150),
        ),
    ]
