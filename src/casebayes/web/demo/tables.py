"""The demo's database is never upgraded, so its tables come straight from the models.

Replaying the migrations would add seconds to its start.
"""

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations import RunPython
from django.db.migrations.executor import MigrationExecutor


def create_tables() -> None:
    steps = _beyond_the_models()
    settings.MIGRATION_MODULES = dict.fromkeys(apps.app_configs)
    call_command("migrate", run_syncdb=True, interactive=False, verbosity=0)
    with connection.schema_editor() as editor:
        for step in steps:
            step.code(apps, editor)  # type: ignore[arg-type]


def _beyond_the_models() -> list[RunPython]:
    """The steps that make the search index, which no model describes. Other apps' steps only change rows."""
    executor = MigrationExecutor(connection)
    return [
        step
        for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes())
        if migration.app_label == "search"
        for step in migration.operations
        if isinstance(step, RunPython)
    ]
