"""A backup is one file that holds the whole database, attachments included."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from django.conf import settings
from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web import startup
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.auditlog.models import Head
from casebayes.web.governance.backup import carry_forward


@dataclass(frozen=True)
class Restored:
    """Where the database that was replaced is kept, and how many cases had to be erased again."""

    replaced: Path | None
    erased_again: int


def back_up(target: Path) -> None:
    """Write the database as it stood at one moment. The file appears whole or not at all."""
    if target.exists():
        raise InputError(f"{target} exists already. Name a new file, so that no backup is lost.")
    with _failing_as(f"No backup was written to {target}"):
        record(None, "backup.make")
        _write(target)


def restore(source: Path) -> Restored:
    """Replace the database with a backup in one transaction, after saving it beside that backup.

    Nothing else may be using it: what that wrote meanwhile would be in neither copy.
    """
    with _failing_as("Nothing was restored"), closing(connection):
        _check(source)
        if not _engine().shut_others_out():
            raise InputError(
                "Nothing was restored: the database is in use. Stop every casebayes server, and any other "
                "program that has it open, and try again."
            )
        return _replace(source)


def _replace(source: Path) -> Restored:
    startup.upgrade()
    replaced, log = None, Head.objects.first() or Head()
    if User.objects.exists():
        replaced = source.with_name(f"{source.name}.replaced-{timezone.now():%Y%m%d-%H%M%S-%f}")
        _write(replaced)
    carry_forward.set_aside(carry_forward.current())
    _engine().load(source)
    with _failing_as("The backup was loaded, but the restore is unfinished until `casebayes serve` starts"):
        startup.migrate()
        record(None, "backup.restore", entries_replaced=log.number)
        return Restored(replaced, carry_forward.reapply())


def _engine() -> ModuleType:
    return import_module(f"{__package__}.{connection.vendor}")


def _write(target: Path) -> None:
    with TemporaryDirectory(".part", f".{target.name}.", target.parent) as folder:
        draft = Path(folder, "backup")
        draft.touch(0o600)
        _engine().dump(draft)
        _engine().inspect(draft)
        _flush(draft)
        draft.replace(target)
    if os.name == "posix":
        _flush(target.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _check(source: Path) -> None:
    signature = _engine().SIGNATURE
    with source.open("rb") as file:
        if file.read(len(signature)) != signature:
            raise InputError(f"{source} is not a backup of a {connection.display_name} database.")
    if source.resolve() == Path(connection.settings_dict["NAME"]).resolve():
        raise InputError(f"{source} is the database itself; expected a backup.")
    applied = _engine().inspect(source)
    if not any(app == "auditlog" for app, _ in applied):
        raise InputError(f"{source} is not a backup of casebayes.")
    own = {name.rpartition(".")[2] for name in settings.INSTALLED_APPS}
    if any(app in own for app, _ in applied - MigrationLoader(None).disk_migrations.keys()):
        raise InputError(f"{source} was made by a later release of casebayes. Upgrade first.")


@contextmanager
def _failing_as(outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{outcome}: {error.strerror}: {error.filename}") from error
    except Error as error:
        raise InputError(f"{outcome}: {error}") from error
