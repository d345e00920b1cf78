from importlib import import_module
from types import ModuleType

from django.db import connection


def engine() -> ModuleType:
    """This package's module for the database in use: ``sqlite`` or ``postgresql``."""
    return import_module(f"{__package__}.{connection.vendor}")
