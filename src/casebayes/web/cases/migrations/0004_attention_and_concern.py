import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_second_factor"),
        ("cases", "0003_estimate_outlook"),
        ("catalogue", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ConcernRating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "level",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Low"), (2, "Moderate"), (3, "High"), (4, "Imminent")]
                    ),
                ),
                (
                    "reason",
                    models.TextField(
                        max_length=20000, validators=[django.core.validators.MaxLengthValidator(20000)]
                    ),
                ),
            ],
            options={
                "verbose_name": "level of concern",
            },
        ),
        migrations.CreateModel(
            name="ReasonRecord",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("escalation", "Unanswered escalation"),
                            ("red_flag", "Red flag"),
                            ("key_date", "Key date"),
                            ("restraint_in_doubt", "Restraint in doubt"),
                            ("report_on_closed", "Report on a closed case"),
                            ("override", "Override in doubt"),
                            ("safety_plan", "Safety plan to review"),
                            ("review_overdue", "Review overdue"),
                            ("action_overdue", "Action overdue"),
                            ("sharp_rise", "Sharp rise"),
                            ("imminent", "Imminent concern"),
                            ("no_result", "No result"),
                            ("lapsed_watch", "Lapsed watch"),
                            ("escalation_answered", "Escalation answered"),
                            ("closure_refused", "Closure refused"),
                            ("handover", "Handed over"),
                            ("partner_to_tell", "Partner to tell"),
                            ("closure_proposed", "Closure proposed"),
                            ("review_due", "Review due"),
                            ("action_due", "Action due"),
                            ("retention", "Retention due"),
                        ],
                        max_length=30,
                    ),
                ),
                ("identity", models.CharField(max_length=100)),
                (
                    "words",
                    models.TextField(
                        blank=True,
                        max_length=20000,
                        validators=[django.core.validators.MaxLengthValidator(20000)],
                    ),
                ),
                ("since", models.DateField(default=django.utils.timezone.localdate)),
                ("dealt_at", models.DateTimeField(blank=True, null=True)),
                (
                    "outcome",
                    models.TextField(
                        blank=True,
                        max_length=20000,
                        validators=[django.core.validators.MaxLengthValidator(20000)],
                    ),
                ),
            ],
            options={
                "verbose_name": "reason for attention",
            },
        ),
        migrations.CreateModel(
            name="ShadowPeriod",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.AddField(
            model_name="case",
            name="concern",
            field=models.PositiveSmallIntegerField(
                blank=True, choices=[(1, "Low"), (2, "Moderate"), (3, "High"), (4, "Imminent")], null=True
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="concern_on",
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="case",
            name="risk_at_large",
            field=models.FloatField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="estimate",
            name="release_date",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="estimate",
            name="risk_at_large",
            field=models.FloatField(null=True),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["status", "concern"], name="cases_case_status_517ad9_idx"),
        ),
        migrations.AddField(
            model_name="concernrating",
            name="author",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="concernrating",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="ratings", to="cases.case"
            ),
        ),
        migrations.AddField(
            model_name="concernrating",
            name="estimate",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="cases.estimate",
            ),
        ),
        migrations.AddField(
            model_name="reasonrecord",
            name="addressee",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="reasonrecord",
            name="case",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="reason_records",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="reasonrecord",
            name="dealt_by",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="reasonrecord",
            name="report",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="cases.report",
            ),
        ),
        migrations.AddField(
            model_name="shadowperiod",
            name="ended_by",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="shadowperiod",
            name="started_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddIndex(
            model_name="reasonrecord",
            index=models.Index(
                condition=models.Q(("dealt_at", None)), fields=["kind", "case"], name="reasons_waiting"
            ),
        ),
        migrations.AddConstraint(
            model_name="reasonrecord",
            constraint=models.UniqueConstraint(
                fields=("case", "kind", "identity"), name="reason_raised_once"
            ),
        ),
    ]
