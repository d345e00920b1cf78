"""Entries that wait in the data folder for their place in the chain, so that no reader waits for a writer."""

import secrets
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from casebayes.files import flush, replacing
from casebayes.web.core import environment
from casebayes.web.core.auditlog.models import Entry


class _Stored(BaseModel, from_attributes=True):
    at: datetime
    user_id: int | None
    action: str
    case_id: int | None
    details: dict[str, Any]


def put(entry: Entry) -> None:
    """When this returns, the entry survives a kill or a power cut."""
    (folder := environment.log_spool()).mkdir(0o700, exist_ok=True)
    with replacing(folder / f"{entry.at:%Y%m%d%H%M%S%f}-{secrets.token_hex(4)}.json") as file:
        file.write(_Stored.model_validate(entry).model_dump_json().encode())
    flush(folder)


def files() -> list[Path]:
    """The files of entries that wait to join the audit log, oldest first."""
    return sorted(environment.log_spool().glob("*.json"))


def read(file: Path) -> Entry:
    return Entry(**dict(_Stored.model_validate_json(file.read_bytes())))
