"""Handing an uploaded table to a job."""

from pathlib import PurePath
from typing import Any

from django.utils.text import slugify

HOW_TO_READ = "How to read the file"
"""The heading over a form's settings for an upload."""


def stored_upload(file: Any, stem: str = "upload") -> tuple[str | None, dict[str, bytes]]:
    """The name under which a job will find a form's file, and the job's ``files``.

    Only the ending of the file's own name is kept, since the rest may be a person's.
    """
    if not file:
        return None, {}
    name = f"{stem}.{slugify(PurePath(file.name).suffix)[:10]}".rstrip(".")
    return name, {name: file.read()}
