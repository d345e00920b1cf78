from django.apps import AppConfig


class PeopleConfig(AppConfig):
    name = "casebayes.web.casework.people"

    def ready(self) -> None:
        from casebayes.web.cases.services.activation import version_activated
        from casebayes.web.cases.services.reports import report_withdrawn
        from casebayes.web.casework.people import key_dates

        report_withdrawn.connect(key_dates.follow_report)
        version_activated.connect(key_dates.plan_dates_to_come)
