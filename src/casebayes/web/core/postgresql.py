"""What casebayes needs of a PostgreSQL server, and of a connection pooler in front of it."""

import time
from contextlib import closing

from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from casebayes.errors import InputError
from casebayes.web.core.database import execute

REWRITE_LOCK = 0xCA5E_0002
"""The advisory lock of an erasure that rewrites the tables. A dump begun meanwhile could find one empty."""
_TABLES = """
    SELECT c.oid::regclass::text, EXISTS (
        SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'
    ) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind = 'r' AND nspname = current_schema() ORDER BY relname"""
_OWNS_DATABASE = "SELECT pg_has_role(datdba, 'USAGE') FROM pg_database WHERE datname = current_database()"
# Each with the values at which PostgreSQL keeps the text of successful statements out of its log.
_STATEMENT_LOGGING = {
    "log_statement": ("none", "ddl"),
    "log_min_duration_statement": ("-1",),
    "log_min_duration_sample": ("-1",),
    "log_transaction_sample_rate": ("0",),
    "auto_explain.log_min_duration": ("-1", None),
}


@receiver(connection_created)
def _set_up(connection: BaseDatabaseWrapper, **_: object) -> None:
    if connection.vendor != "postgresql":
        return
    # Compiling a query that looks costly takes longer than any of the app's do to run.
    query = "SELECT pg_backend_pid(), set_config('jit', 'off', false)"
    process, _off = connection.connection.execute(query).fetchone()
    # A pooler greets its clients with a made-up process id. Its few connections are given back promptly.
    if process != connection.connection.info.backend_pid:
        connection.close_at = time.monotonic()


def tables(*, of_extensions: bool = False) -> list[str]:
    """The quoted names of the app's tables, or of those that extensions keep beside them."""
    return [name for name, is_foreign in execute(_TABLES) if is_foreign == of_extensions]


def owns_database() -> bool:
    """Only the owner may rewrite the planner's statistics, which hold samples of every column."""
    return bool(execute(_OWNS_DATABASE)[0][0])


def require_whole_sessions() -> None:
    """Refuse a pooler that lends one session to several clients, who would then share its locks."""
    ((mine,),) = execute("SELECT pg_backend_pid()")
    if mine == connection.connection.info.backend_pid:
        return
    with closing(connection.copy()) as other, other.cursor() as cursor:
        theirs = cursor.execute("SELECT pg_backend_pid()").fetchone()[0]
    if theirs == mine or execute("SELECT pg_backend_pid()") != [(mine,)]:
        raise InputError(
            "The connection pooler shares sessions between clients. Set its pool_mode to session for this "
            "database, or connect to PostgreSQL directly."
        )


def require_ownership() -> None:
    if not owns_database():
        ((database, role),) = execute("SELECT quote_ident(current_database()), quote_ident(current_user)")
        raise InputError(
            "casebayes must own its database, or an erasure could not be completed. "
            f"Have a superuser run: ALTER DATABASE {database} OWNER TO {role};"
        )


def settings_that_log_text() -> list[str]:
    """The settings by which PostgreSQL's own log would record names and notes. A superuser must mend them."""
    return [
        name
        for name, quiet in _STATEMENT_LOGGING.items()
        if execute("SELECT current_setting(%s, true)", name)[0][0] not in quiet
    ]
