from django.apps import AppConfig


class PanelConfig(AppConfig):
    name = "casebayes.web.panel"

    def ready(self) -> None:
        from casebayes.web.cases.services.activation import GUARDS
        from casebayes.web.panel.services.policies import require_policy_fits

        GUARDS.append(require_policy_fits)
