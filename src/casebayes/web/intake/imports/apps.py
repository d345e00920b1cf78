from django.apps import AppConfig
from django.db.models.signals import pre_delete


class ImportsConfig(AppConfig):
    name = "casebayes.web.intake.imports"

    def ready(self) -> None:
        from casebayes.web.cases.models import Case
        from casebayes.web.intake.imports.cleanup import end_all

        pre_delete.connect(end_all, Case)
