from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "casebayes.web.accounts"

    def ready(self) -> None:
        import_module(f"{self.name}.signing_in")  # Connects its receivers.
