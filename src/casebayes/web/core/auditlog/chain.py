"""Writing and checking the log. Each entry's digest covers the one before it."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date
from enum import Enum
from functools import partial

from django.db import OperationalError, connection, transaction
from django.db.models import Model
from django.utils import timezone

from casebayes.errors import InputError
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog import spool
from casebayes.web.core.auditlog.models import SEVERAL_CASES, Entry, Head
from casebayes.web.core.database import chunks, write_soon, writing
from casebayes.web.core.write_lock import READERS_PATIENCE

_ACTION = re.compile(r"[a-z_]+\.[a-z_]+")


class Code(str):
    """Text that is written in the source, such as a route's name, and so is safe to log."""

    __slots__ = ()


def record(
    user: User | None, action: str, case: Model | int | Sequence[int] | None = None, **details: object
) -> Entry:
    """Log an act, such as ``record(user, "report.withdraw", case, report=report)``.

    ``case`` may be a list of ids, for a search, an export or an import.
    Details are whole numbers, booleans, dates, enum members, ``Code``, stored objects (kept as their ids)
    and lists of these. Text is refused. Inside ``writing()``, the entry stands or falls with the change.
    Outside, it never waits for another writer: it is then kept on disk, and gets its number a moment later.
    """
    if not _ACTION.fullmatch(action):
        raise ValueError("an action is written like 'case.read'")
    if isinstance(case, Sequence):
        details["cases"], case = list(case), SEVERAL_CASES
    entry = Entry(
        at=timezone.now(),
        user=user,
        action=action,
        case_id=case.pk if isinstance(case, Model) else case,
        details={name: _impersonal(value) for name, value in details.items()},
    )
    try:
        with writing(READERS_PATIENCE):
            _append([entry])
    except OperationalError as error:
        if connection.in_atomic_block:
            raise
        try:
            spool.put(entry)
        except (OSError, InputError):
            raise error from None
        write_soon(chain_spooled)
    return entry


def chain_spooled() -> None:
    """Add the entries that wait in this server's data folder. Each keeps the time of its act."""
    if not spool.files():
        return
    with writing():
        files, entries = spool.files(), []
        for file in files:
            with suppress(FileNotFoundError):  # Another process has just chained it.
                entries.append(spool.read(file))
        users = {None, *User.objects.values_list("pk", flat=True)}
        for entry in entries:
            if entry.user_id not in users:  # The database has been changed for another.
                entry.details["unknown_user"], entry.user_id = entry.user_id, None
        # A file outlives its entry's commit if the process is killed between the two.
        moments = (Entry.objects.filter(at__in=some) for some in chunks([entry.at for entry in entries]))
        chained = {(entry.at, entry.user_id, entry.action) for found in moments for entry in found}
        _append([entry for entry in entries if (entry.at, entry.user_id, entry.action) not in chained])
        for file in files:
            transaction.on_commit(partial(file.unlink, missing_ok=True))


def _append(entries: Sequence[Entry]) -> None:
    head = Head.objects.first() or Head(pk=1)
    for entry in entries:
        entry.number = head.number + 1
        entry.digest = _digest(entry, head.digest)
        entry.save(force_insert=True)
        head.number, head.digest = entry.number, entry.digest
    head.save()


def _impersonal(value: object) -> object:
    match value:
        case Enum():
            return value.value
        case None | int() | Code():
            return value
        case date():
            return value.isoformat()
        case Model():
            return value.pk
        case list() | tuple():
            return [item if type(item) is int else _impersonal(item) for item in value]
    raise TypeError(f"the audit log outlives erasure, so it cannot hold a {type(value).__name__}")


def _digest(entry: Entry, previous: str) -> str:
    at = entry.at.astimezone(UTC).isoformat(timespec="microseconds")
    content = [previous, entry.number, at, entry.user_id, entry.action, entry.case_id, entry.details]
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


@dataclass(frozen=True)
class ChainCheck:
    """How many entries are sound, the digest of the last of them, and the first fault if there is one."""

    entries: int
    digest: str
    fault: str | None = None


def verify(expected: str | None = None) -> ChainCheck:
    """Check the chain. ``expected`` is a digest noted earlier: it exposes a chain rewritten whole."""
    chain_spooled()
    with writing():
        head = Head.objects.first() or Head()
        overrun = Entry.objects.filter(number__gt=head.number).exists()
    count, digest, found = 0, "", not expected
    for entry in Entry.objects.filter(number__lte=head.number).order_by("number").iterator():
        if entry.number != count + 1:
            break
        if entry.digest != _digest(entry, digest):
            return ChainCheck(count, digest, f"entry {entry.number:,} has been altered")
        count, digest = entry.number, entry.digest
        found = found or digest == expected
    if count < head.number:
        return ChainCheck(count, digest, f"entry {count + 1:,} is missing")
    if overrun or digest != head.digest:
        return ChainCheck(count, digest, "the log does not end where it should")
    return ChainCheck(count, digest, None if found else "no entry has the expected digest")
