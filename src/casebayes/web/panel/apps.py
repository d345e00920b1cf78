from django.apps import AppConfig


class PanelConfig(AppConfig):
    name = "casebayes.web.panel"

    def ready(self) -> None:
        from casebayes.web.cases.services.activation import GUARDS, version_activated
        from casebayes.web.panel.services.policies import install_policies, require_policy_fits

        GUARDS.append(require_policy_fits)
        version_activated.connect(lambda **_: install_policies(), weak=False)
