"""What earlier releases stored still opens, with the same figures and a sound log."""

import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from django.db import connection

from tests.web.operations.servers import ROOT

FROZEN = sorted(file.parent for file in (ROOT / "tests" / "stored").glob("*/rows.jsonl"))


@pytest.fixture
def empty_installation(transactional_db, tmp_path):
    variables = os.environ | {"CASEBAYES_HOME": str(tmp_path), "TZ": "UTC"}
    if connection.vendor == "sqlite":
        yield variables
        return
    name, url = f"stored_{os.getpid()}", urlsplit(os.environ["CASEBAYES_DATABASE_URL"])
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name}")
        yield variables | {"CASEBAYES_DATABASE_URL": url._replace(path=f"/{name}").geturl()}
        cursor.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_something_is_frozen():
    assert FROZEN


@pytest.mark.parametrize("folder", FROZEN, ids=lambda folder: folder.name)
def test_a_frozen_installation_upgrades_whole(folder, empty_installation):
    command = [sys.executable, "-m", "tests.stored.rebuild", str(folder)]
    ran = subprocess.run(
        command, env=empty_installation, cwd=ROOT, capture_output=True, text=True, check=False
    )
    assert ran.returncode == 0, ran.stderr
