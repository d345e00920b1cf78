"""A PostgreSQL server for one test alone, set up with the manual's own lines, whose files it may search."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from django.db import connection

from casebayes.web import startup
from tests.web.operations.servers import wait_until

MANUAL = Path(__file__).parents[2] / "docs/operators/deployment.md"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class PostgreSQL:
    def __init__(self, folder):
        self.folder, self.data = folder, folder / "data"
        self._owner = "postgres" if os.getuid() == 0 else None  # It will not run as root.
        if self._owner:
            shutil.chown(folder, self._owner)
        self.port = free_port()

    def start(self):
        self._run("initdb", "-Ddata", "-Uroot", "-Atrust", "--locale=C.UTF-8", "--wal-segsize=1", "--no-sync")
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off -c autovacuum=off"
        self._run("pg_ctl", "-Ddata", "-ldata/log", "-o", options, "start")
        self.as_superuser(re.search(r"```sql\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])

    def stop(self):
        self._run("pg_ctl", "-Ddata", "-mimmediate", "stop")

    def limit_files(self, size):
        """Stop each of its processes from writing a file past this size."""
        first = (self.data / "postmaster.pid").read_text().split()[0]
        for pid in [first, *Path(f"/proc/{first}/task/{first}/children").read_text().split()]:
            try:
                self._run("prlimit", f"--pid={pid}", f"--fsize={size}:")
            except subprocess.CalledProcessError:
                if Path(f"/proc/{pid}").exists():  # A connection may have closed since it was listed.
                    raise

    @contextmanager
    def pgbouncer(self, mode, pool_size):
        """The address of the database through a pooler."""
        port = free_port()
        (self.folder / "users").write_text('"casebayes" ""')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = trust\nauth_file = users\n"
            f"pool_mode = {mode}\ndefault_pool_size = {pool_size}\n"
        )
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        if not (Path(program).exists() or os.environ.get("CI")):
            pytest.skip("needs PgBouncer")
        with subprocess.Popen([program, "-q", "pgbouncer.ini"], cwd=self.folder, user=self._owner) as pooler:
            try:
                wait_until(lambda: is_open(port), 20)
                yield f"postgresql://casebayes@127.0.0.1:{port}/casebayes"
            finally:
                pooler.kill()

    def as_superuser(self, script, database="postgres"):
        address = f"postgresql://root@127.0.0.1:{self.port}/{database}"
        self._run("psql", "-X", "--set=ON_ERROR_STOP=1", address, script=script)

    def _run(self, program, *arguments, script=""):
        path = max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), default=program)
        subprocess.run(
            [path, *arguments], input=script.encode(), cwd=self.folder, user=self._owner, check=True
        )


@pytest.fixture
def own_postgresql(transactional_db):
    """Moves the test to such a server; ask for it before any fixture that makes rows. ``None`` on SQLite."""
    if connection.vendor != "postgresql":
        yield None
        return
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        server = PostgreSQL(Path(folder))
        own = {"HOST": "127.0.0.1", "PORT": server.port, "NAME": "casebayes", "USER": "casebayes"}
        connection.close()
        for name, value in own.items():
            patch.setitem(connection.settings_dict, name, value)
        try:
            server.start()
            startup.upgrade()
            yield server
        finally:
            connection.close()
            server.stop()
