"""Copying a unit from its SQLite file into an empty PostgreSQL, which is far quicker than building it."""

import sqlite3
from contextlib import closing

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, transaction

from casebayes.web.core.database import insert_rows


def load(file):
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    with closing(sqlite3.connect(file)) as source, connection.cursor() as cursor:
        with transaction.atomic():
            cursor.execute("SET LOCAL session_replication_role = replica")  # SQLite has checked the links.
            cursor.execute(f"TRUNCATE {', '.join(model._meta.db_table for model in models)}")
            for model in models:
                columns = [field.column for field in model._meta.local_concrete_fields]
                listed = ", ".join(map(connection.ops.quote_name, columns))
                insert_rows(model, columns, source.execute(f"SELECT {listed} FROM {model._meta.db_table}"))
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
        cursor.execute("VACUUM ANALYZE")  # As autovacuum would have by now.
