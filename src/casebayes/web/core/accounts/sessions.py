"""Django's database sessions, written under the write lock, and renewed without waiting for it."""

import logging
from datetime import datetime, timedelta
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import UpdateError
from django.db import OperationalError

from casebayes.web.core.database import write_soon, writing

logger = logging.getLogger(__name__)

_RENEWED_EVERY = timedelta(minutes=1)


class SessionStore(db.SessionStore):
    _expires: datetime | None = None

    def _get_session_from_db(self) -> Any:
        row = super()._get_session_from_db()  # type: ignore[misc]
        self._expires = row and row.expire_date
        return row

    def renew(self) -> None:
        """Put off the idle time-out."""
        expires, row = self.get_expiry_date(), self.model.objects.filter(pk=self.session_key)
        if self._expires and expires - self._expires > _RENEWED_EVERY:
            self._expires = expires
            write_soon(lambda: row.filter(expire_date__lt=expires).update(expire_date=expires))

    def save(self, must_create: bool = False) -> None:
        """Django takes any failure for a sign-out elsewhere, and answers 400 to a change that was stored."""
        try:
            with writing():
                super().save(must_create)
        except (OperationalError, UpdateError) as error:
            is_gone = isinstance(error, UpdateError) and not isinstance(error.__context__, OperationalError)
            if must_create or is_gone:
                raise
            logger.exception("a session was not saved")

    def delete(self, session_key: str | None = None) -> None:
        with writing():
            super().delete(session_key)
