"""How a second factor's secrets are stored, so that a copy of the database signs nobody in.

The server's secret key is in no backup. Recovery codes do not depend on it, so they outlast its loss.
"""

import hashlib
from base64 import b64encode

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from django.utils.crypto import salted_hmac

_PURPOSE = "casebayes second factor"
_DIGEST_LENGTH = 16  # All that django-otp's column holds: 96 bits.


def seal(key: str) -> str:
    """Encrypt an authenticator's key. Both are in hexadecimal."""
    return _cipher().encrypt(bytes.fromhex(key), None).hex()


def unseal(sealed: str) -> bytes | None:
    """The authenticator's key, unless it was sealed under another secret key."""
    try:
        return _cipher().decrypt(bytes.fromhex(sealed), None)
    except InvalidTag:
        return None


def digest(recovery_code: str) -> str:
    """A code has 80 random bits, so a fast hash is enough."""
    return b64encode(hashlib.sha256(recovery_code.encode()).digest()).decode()[:_DIGEST_LENGTH]


def _cipher() -> AESSIV:
    return AESSIV(salted_hmac(_PURPOSE, "", algorithm="sha512").digest())
