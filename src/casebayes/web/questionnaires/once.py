import hashlib
import secrets

from django import forms


class OnceForm(forms.Form):
    """A form that can tell when it has been sent twice, as by a double click."""

    token = forms.CharField(widget=forms.HiddenInput, initial=secrets.token_hex, max_length=64)

    @property
    def key(self) -> str:
        """The same for a form that is sent twice, and for nothing else."""
        return hashlib.sha256(repr(self.cleaned_data).encode()).hexdigest()[:32]
