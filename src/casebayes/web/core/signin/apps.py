from importlib import import_module

from django.apps import AppConfig


class SignInConfig(AppConfig):
    name = "casebayes.web.core.signin"

    def ready(self) -> None:
        import_module(f"{self.name}.sign_in")  # Connects its receivers.
