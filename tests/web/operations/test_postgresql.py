"""PostgreSQL as operators really run it: with extensions, newer clients, logging and a pooler."""

import os
import shutil
import subprocess
import sys

import pytest
from django.db import connection

from casebayes.errors import InputError
from casebayes.web import startup
from casebayes.web.api.tokens import issue
from casebayes.web.cases.models import Case
from casebayes.web.core import postgresql
from casebayes.web.core.database import execute
from casebayes.web.governance.backup import services
from casebayes.web.governance.retention.erasure import Ground, erase
from casebayes.web.governance.retention.vacuum import rewrite_files
from tests.web.factories import at_once
from tests.web.operations.servers import command, variables

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL"),
]
EXTENSIONS = """
    CREATE EXTENSION pg_trgm; CREATE EXTENSION pg_stat_statements;
    CREATE TABLE kept_by_extension AS SELECT 1 AS one;
    ALTER EXTENSION pg_trgm ADD TABLE kept_by_extension"""


def test_a_database_with_extensions_restores_and_erases(own_postgresql, unit, case, tmp_path):
    own_postgresql.as_superuser(EXTENSIONS, "casebayes")
    services.back_up(tmp_path / "backup")
    unit.open_case()
    services.restore(tmp_path / "backup")
    assert Case.objects.get() == case
    assert execute("SELECT similarity('a', 'a')") == [(1,)]
    assert postgresql.tables(of_extensions=True) == ["kept_by_extension"]
    assert erase(unit.supervisor, [case], Ground.REQUEST)


def test_no_table_is_rewritten_during_a_backup(transactional_db, case, tmp_path, monkeypatch):
    run, rewritten = services.engine()._run, []

    def rewrite_first(program, *arguments, **more):
        if program == "pg_dump":
            rewritten.extend(at_once(rewrite_files))
        return run(program, *arguments, **more)

    monkeypatch.setattr(services.engine(), "_run", rewrite_first)
    services.back_up(tmp_path / "backup")
    assert rewritten == [False]


def test_a_client_newer_than_the_server_restores(transactional_db, unit, case, tmp_path, monkeypatch):
    """From 17, pg_restore sets transaction_timeout. This one sets something that no server knows."""
    newer, real = tmp_path / "pg_restore", shutil.which("pg_restore")
    # A new one also leaves its output in append mode.
    appending = f"{sys.executable} -c 'import fcntl, os; fcntl.fcntl(1, fcntl.F_SETFL, os.O_APPEND)'"
    setting = "sed '/^SET lock_timeout/a SET future_timeout = 0;'"
    newer.write_text(f'#!/bin/sh\n{appending}\n{real} "$@" | {setting}\n')
    newer.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    services.back_up(tmp_path / "backup")
    unit.open_case()
    services.restore(tmp_path / "backup")
    assert Case.objects.get() == case


def test_the_manual_s_set_up_keeps_names_out_of_a_log_of_slow_queries(own_postgresql):
    def logs(name):
        connection.close()
        Case.objects.filter(subject__name=name).exists()
        return name in (own_postgresql.data / "log").read_text()

    own_postgresql.as_superuser("ALTER DATABASE casebayes SET log_min_duration_statement = 0")
    assert (logs("Ann Quiet"), postgresql.settings_that_log_text()) == (False, [])
    own_postgresql.as_superuser("ALTER ROLE casebayes RESET log_min_duration_statement")
    assert (logs("Ann Loud"), postgresql.settings_that_log_text()) == (True, ["log_min_duration_statement"])


def test_a_role_that_cannot_rewrite_the_statistics_claims_no_erasure(own_postgresql, unit, case):
    disown = "ALTER DATABASE casebayes OWNER TO root; GRANT ALL ON SCHEMA public TO casebayes"
    own_postgresql.as_superuser(disown, "casebayes")
    assert not erase(unit.supervisor, [case], Ground.REQUEST)
    with pytest.raises(InputError, match="OWNER TO casebayes"):
        startup.prepare()


def test_two_servers_backup_and_restore_share_a_small_pool(own_postgresql, serve, unit, case, tmp_path):
    token = issue(unit.analyst, "Feed")
    connection.close()
    with own_postgresql.pgbouncer("session", pool_size=6) as url:

        def run(*arguments):
            pooled = variables(tmp_path / "home", CASEBAYES_DATABASE_URL=url)
            return subprocess.run(command(*arguments), env=pooled, timeout=100).returncode

        servers = []
        for _ in range(2):
            servers.append(server := serve(CASEBAYES_DATABASE_URL=url))
            assert {server.ask(token, "/api/cases")[0] for _ in range(20)} == {200}
        assert run("backup", tmp_path / "backup") == 0
        assert run("restore", tmp_path / "backup", "--yes") == 2
        for server in servers:
            server.kill()
        assert run("restore", tmp_path / "backup", "--yes") == 0
    assert Case.objects.get() == case


def test_a_pooler_that_shares_sessions_is_refused(own_postgresql, tmp_path):
    with own_postgresql.pgbouncer("transaction", pool_size=5) as url:
        pooled = variables(tmp_path / "home", CASEBAYES_DATABASE_URL=url)
        finished = subprocess.run(command("log", "verify"), env=pooled, capture_output=True, text=True)
    assert (finished.returncode, "pool_mode" in finished.stderr) == (2, True)
