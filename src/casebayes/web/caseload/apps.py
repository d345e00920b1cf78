from django.apps import AppConfig
from django.db.models.signals import pre_delete


class CaseloadConfig(AppConfig):
    name = "casebayes.web.caseload"

    def ready(self) -> None:
        from casebayes.web.caseload.tasks import forget_exports
        from casebayes.web.cases.models import Case

        pre_delete.connect(forget_exports, Case)
