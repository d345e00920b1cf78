"""A backup is one file that holds the whole database, attachments included."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from filelock import FileLock, Timeout

from casebayes.errors import InputError, os_reason
from casebayes.files import flush
from casebayes.web.core import environment
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.governance.backup import archive, carry_forward
from casebayes.web.governance.backup.engines import engine
from casebayes.web.governance.backup.upgrade import upgrade_database


@dataclass(frozen=True)
class BackedUp:
    is_encrypted: bool
    is_logged: bool
    """False if the audit log could not be written to, as on a full disk."""


@dataclass(frozen=True)
class Restored:
    replaced: Path | None
    """A backup of the database that was replaced."""
    had_checksum: bool
    carried: carry_forward.CarriedForward


def back_up(target: Path, public_keys: Sequence[str] = ()) -> BackedUp:
    """Write the database as it stood at one moment. The file appears whole or not at all."""
    if target.exists():
        raise InputError(f"{target} exists already. Name a new file, so that no backup is lost.")
    with _failing_as(f"No backup was written to {target}"):
        recipients = archive.parse_recipients(public_keys or environment.backup_recipients())
        _write(target, recipients)
    try:
        record(None, "backup.make", encrypted=bool(recipients))
    except Error:
        return BackedUp(bool(recipients), is_logged=False)
    return BackedUp(bool(recipients), is_logged=True)


def restore(source: Path, identity_file: Path | None = None) -> Restored:
    """Replace the database with a backup in one transaction, after making a backup of it.

    Nothing else may be using it: what that wrote meanwhile would be in neither copy.
    """
    with closing(connection), ExitStack() as stack:
        with _failing_as(f"Nothing was restored from {source}"):
            recipients = archive.parse_recipients(environment.backup_recipients())
            identities = archive.read_identities(identity_file) if identity_file else []
            dump, had_checksum = _open(source, identities, stack.enter_context(_scratch()))
            log_end = _inspect(dump)
            if not engine().shut_others_out():
                raise InputError(
                    "the database is in use. Stop every casebayes server, and any other program that has it "
                    "open, and try again"
                )
            upgrade_database()
            recipients += [identity.to_public() for identity in identities]
            replaced = _keep_present(source, recipients) if User.objects.exists() else None
            _load(dump, log_end)
        with _failing_as(
            "The backup was loaded, but the restore is unfinished until `casebayes serve` starts"
        ):
            carried = upgrade_database()
    assert carried
    return Restored(replaced, had_checksum, carried)


def clear_scratch() -> None:
    """Delete the unencrypted copy that a killed backup or restore left, which erasure would not reach."""
    if environment.scratch_folder().exists():
        with suppress(Timeout), _scratch_lock().acquire(blocking=False):
            shutil.rmtree(environment.scratch_folder())


def _scratch_lock() -> FileLock:
    return FileLock(environment.scratch_folder().with_suffix(".lock"), mode=0o600, is_singleton=True)


@contextmanager
def _scratch() -> Iterator[Path]:
    with _scratch_lock():
        environment.scratch_folder().mkdir(0o700, exist_ok=True)
        with TemporaryDirectory(dir=environment.scratch_folder()) as folder:
            yield Path(folder)


def _open(source: Path, identities: Sequence[Any], scratch: Path) -> tuple[Path, bool]:
    """The dump that a backup holds, and whether it had a checksum."""
    if source.resolve() == Path(connection.settings_dict["NAME"]).resolve():
        raise InputError("it is the database itself; expected a backup")
    dump = source
    if archive.is_encrypted(source):
        archive.decrypt(source, dump := scratch / "decrypted", identities)
    with dump.open("rb") as file:
        if file.read(len(engine().SIGNATURE)) != engine().SIGNATURE:
            raise InputError(f"it is not a backup of a {connection.display_name} database")
    return (dump, True) if archive.verify_checksum(dump) else (engine().complete(dump, scratch), False)


def _inspect(dump: Path) -> carry_forward.LogPosition:
    """Refuse a dump that this release cannot use. Returns where its audit log ends."""
    engine().check(dump)
    applied = {(row["app"], row["name"]) for row in engine().rows(dump, "django_migrations")}
    if not any(app == "auditlog" for app, _ in applied):
        raise InputError("it is not a backup of casebayes")
    own = {name.rpartition(".")[2] for name in settings.INSTALLED_APPS}
    if any(app in own for app, _ in applied - MigrationLoader(None).disk_migrations.keys()):
        raise InputError("it was made by a later release of casebayes. Upgrade first")
    heads = engine().rows(dump, "auditlog_head")
    return (int(heads[0]["number"]), heads[0]["digest"]) if heads else (0, "")


def _keep_present(source: Path, recipients: Sequence[Any]) -> Path:
    """Beside the backup or, if that volume is read-only or full, in the data folder."""
    name = f"{source.name}.replaced-{timezone.now():%Y%m%d-%H%M%S-%f}"
    try:
        _write(target := source.with_name(name), recipients)
    except (OSError, Error, InputError):
        _write(target := environment.home() / name, recipients)
    return target


def _load(dump: Path, log_end: carry_forward.LogPosition) -> None:
    carry_forward.set_aside(log_end)
    try:
        engine().load(dump)
    except BaseException:
        with suppress(Error):
            carry_forward.awaiting()
        raise


def _write(target: Path, recipients: Sequence[Any]) -> None:
    with TemporaryDirectory(".part", f".{target.name}.", target.parent) as folder:
        draft = Path(folder, "backup")
        draft.touch(0o600)
        if recipients:
            with _scratch() as scratch:  # Nothing unencrypted touches the backup's volume.
                _dump(scratch / "dump")
                archive.encrypt(scratch / "dump", draft, recipients)
        else:
            _dump(draft)
        flush(draft)
        draft.replace(target)
    flush(target.parent)


def _dump(file: Path) -> None:
    engine().dump(file)
    archive.add_checksum(file)
    engine().check(file)


@contextmanager
def _failing_as(outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{outcome}: {os_reason(error, outcome)}.") from error
    except (Error, InputError) as error:
        raise InputError(f"{outcome}: {str(error).rstrip('.')}.") from error
