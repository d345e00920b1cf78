"""A backup as a file: the database's own dump, then its checksum, and perhaps encryption around both.

SQLite and ``pg_restore`` ignore the checksum, and the encryption is age's, so standard tools open a backup.
"""

import hashlib
import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import pyrage

from casebayes.errors import InputError, trying_to

_CHECKSUM_LABEL = b"\ncasebayes-sha256:"
_TRAILER_BYTES = len(_CHECKSUM_LABEL) + 64
_AGE_SIGNATURES = (b"age-encryption.org/", b"-----BEGIN AGE ENCRYPTED FILE")
_BLOCK_BYTES = 2**20


def add_checksum(dump: Path) -> None:
    with dump.open("r+b") as file:
        file.write(_CHECKSUM_LABEL + _digest(file, dump.stat().st_size))


def verify_checksum(dump: Path) -> bool:
    """Check a dump's checksum, and say if it has one. Hand-made copies and those before 0.3.0 do not."""
    with dump.open("rb") as file:
        length = file.seek(max(dump.stat().st_size - _TRAILER_BYTES, 0))
        if not (trailer := file.read()).startswith(_CHECKSUM_LABEL):
            return False
        file.seek(0)
        if trailer != _CHECKSUM_LABEL + _digest(file, length):
            raise InputError("it is damaged: its contents do not match its checksum")
    return True


def _digest(file: IO[bytes], length: int) -> bytes:
    digest = hashlib.sha256()
    for start in range(0, length, _BLOCK_BYTES):
        digest.update(file.read(min(_BLOCK_BYTES, length - start)))
    return digest.hexdigest().encode()


def parse_recipients(keys: Sequence[str]) -> list[Any]:
    """No message repeats a key, since it may be the private one."""
    try:
        return [pyrage.x25519.Recipient.from_str(key) for key in keys]
    except pyrage.RecipientError:
        raise InputError("A recipient must be an age public key: age1 and 58 more characters.") from None


def read_identities(file: Path) -> list[Any]:
    """The private keys in a file as ``age-keygen`` writes it."""
    lines = [line.strip() for line in file.read_text("utf-8-sig", errors="replace").splitlines()]
    try:
        if found := [pyrage.x25519.Identity.from_str(line) for line in lines if line[:1] not in ("", "#")]:
            return found
    except pyrage.IdentityError:
        pass
    raise InputError(f"{file} holds no age private key; expected a line that starts with AGE-SECRET-KEY-1")


def is_encrypted(source: Path) -> bool:
    with source.open("rb") as file:
        return file.read(64).startswith(_AGE_SIGNATURES)


def encrypt(dump: Path, target: Path, recipients: Sequence[Any]) -> None:
    try:
        _convert(pyrage.encrypt_io, dump, target, recipients)
    except pyrage.EncryptError as error:
        raise InputError(f"it could not be encrypted: {error}") from error


def decrypt(source: Path, dump: Path, identities: Sequence[Any]) -> None:
    if not identities:
        raise InputError("it is encrypted. Give the file that holds its private key, with --identity")
    try:
        _convert(pyrage.decrypt_io, source, dump, identities)
    except (pyrage.DecryptError, OSError) as error:
        raise InputError(f"it is damaged, or this key does not open it: {error}") from error


class _Output(io.BufferedWriter):
    """Remembers a write that failed. pyrage ignores a failure of its last, which would cut the file short."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.failure = error
            raise


def _convert(cipher: Callable[..., None], source: Path, target: Path, keys: Sequence[Any]) -> None:
    output = _Output(io.FileIO(target, "w"))
    try:
        with source.open("rb") as given:
            cipher(given, output, list(keys))
    finally:
        with trying_to(f"write {target}"), output:
            if output.failure:
                raise output.failure
