"""Commands that back up and restore the web app's database."""

from pathlib import Path
from typing import Annotated

import typer


def backup(file: Annotated[Path, typer.Argument(help="A new file to write.")]) -> None:
    """Copy all the web app's data to a file. The app may be running."""
    from casebayes.web import startup

    startup.open_existing()
    from casebayes.web.governance.backup import services

    services.back_up(file)
    print(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB). It is not encrypted, so guard it well.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `casebayes backup` wrote.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
) -> None:
    """Replace all the web app's data with a backup. Stop every server first."""
    from casebayes.web import startup

    if not yes:
        typer.confirm("Work done since this backup will leave the app. Go on?", abort=True)
    startup.connect()
    from casebayes.web.governance.backup import services

    restored = services.restore(file)
    print(f"Restored {file}. Everyone must sign in again.")
    if restored.erased_again:
        print(f"Cases erased since the backup, and now erased again: {restored.erased_again:,}.")
    if restored.replaced:
        print(f"The data that it replaced are in {restored.replaced}. Delete that file once you are sure.")
