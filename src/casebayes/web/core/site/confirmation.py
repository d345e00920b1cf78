"""Binds a confirmation to what its page showed, so that nobody agrees to what they have not seen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django import forms
from django.utils.crypto import salted_hmac

from casebayes.web.core.conflicts import EditConflictError
from casebayes.web.core.database import writing
from casebayes.web.core.site.forms import retype

CHANGED = "This has changed since you opened the page, so nothing was done. Look it over, then confirm again."


class Confirmation:
    """Gives a form the hidden field ``seen``, a fingerprint of what its page shows.

    ``shown`` reads that afresh, as plain values with a stable ``repr``. Make the confirmation before reading
    the page's other data. If the form comes back with another fingerprint, it is invalid with the error
    ``changed``, and is ready to be sent again. A request with no ``seen`` came from no page, and is let by.
    """

    def __init__(self, form: forms.BaseForm, shown: Callable[[], object], changed: str = CHANGED) -> None:
        self._form, self._shown, self._changed = form, shown, changed
        self._seen = form.data.get("seen")
        form.is_valid()  # Before the field is added, which keeps it out of ``cleaned_data``.
        form.fields["seen"] = forms.CharField(widget=forms.HiddenInput, required=False)
        if self._is_stale():
            form.add_error(None, forms.ValidationError(changed, code="stale"))

    def check(self) -> None:
        """Raise ``EditConflictError`` on a change. Call it inside the transaction that acts."""
        if self._is_stale():
            raise EditConflictError(self._changed)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """A transaction in which what was shown still holds."""
        with writing():
            self.check()
            yield

    def _is_stale(self) -> bool:
        current = salted_hmac(__name__, ascii(self._shown()), algorithm="sha256").hexdigest()[:32]
        self._form.initial["seen"] = current
        if self._form.is_bound:
            retype(self._form, {"seen": current})
        return self._seen not in (None, current)
