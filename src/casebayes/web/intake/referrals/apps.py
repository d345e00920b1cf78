from django.apps import AppConfig
from django.db.models.signals import pre_delete


class IntakeConfig(AppConfig):
    name = "casebayes.web.intake.referrals"
    label = "intake"  # Names its tables and released migrations.

    def ready(self) -> None:
        from casebayes.web.cases.models import Subject
        from casebayes.web.cases.services.opening import cases_opened
        from casebayes.web.intake.referrals import erasure, priors, services

        cases_opened.connect(priors.apply_at_opening)
        cases_opened.connect(services.address_waiting_reports)
        pre_delete.connect(erasure.erase_loose_items, Subject)
