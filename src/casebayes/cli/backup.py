"""Commands that back up and restore the web app's database."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from casebayes.cli.options import option
from casebayes.cli.output import note

if TYPE_CHECKING:
    from casebayes.web.governance.backup.carry_forward import CarriedForward


def backup(
    file: Annotated[Path, typer.Argument(help="A new file to write.")],
    recipient: Annotated[
        list[str] | None,
        option("KEY", "Encrypt to this age public key, in place of CASEBAYES_BACKUP_RECIPIENTS. Repeatable."),
    ] = None,
) -> None:
    """Copy all the web app's data to a file. The app may be running."""
    from casebayes.web import startup

    startup.open_existing(even_if_full=True)
    from casebayes.web.governance.backup import services

    made = services.back_up(file, recipient or ())
    care = "Only a private key opens it." if made.is_encrypted else "It is not encrypted, so guard it well."
    print(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB). {care}")
    if not made.is_logged:
        note("The audit log could not be written to, so it does not show this backup. Is its disk full?")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `casebayes backup` wrote.")],
    identity: Annotated[Path | None, option("FILE", "The age private key of an encrypted backup.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
) -> None:
    """Replace all the web app's data with a backup. Stop every server first."""
    from casebayes.web import startup

    if not yes:
        typer.confirm("Work done since this backup will leave the app. Go on?", abort=True)
    startup.connect()
    from casebayes.web.governance.backup import services

    restored = services.restore(file, identity)
    print(f"Restored {file}. Everyone must sign in again.")
    if not restored.had_checksum:
        print("It has no checksum, so only its structure was checked.")
    print(_account_of(restored.carried))
    if restored.replaced:
        print(f"The data that it replaced are in {restored.replaced}. Delete that file once you are sure.")


def _account_of(carried: "CarriedForward") -> str:
    counts = [
        f"  Cases erased since the backup, and now erased again: {carried.erased_again:,}",
        f"  Cases whose team, owner, restriction or readers were kept: {carried.cases_with_changed_access:,}",
        f"  API tokens revoked: {carried.tokens_revoked:,}",
    ]
    if carried.log_entries is not None:
        return "\n".join(
            [
                "Carried forward: accounts, passwords, roles, teams, redactions, and these.",
                f"  Later entries of the audit log: {carried.log_entries:,}",
                *counts,
                "Not carried forward: cases, reports, notes, withdrawals, tokens and all other work since.",
            ]
        )
    return "\n".join(
        [
            "WARNING: this installation has no record of what happened after the backup.",
            *counts,
            "People erased since are back, and later audit log entries are missing. Before anyone signs in:",
            "  1. deactivate those who have left, and repeat later changes of password, role and team;",
            "  2. repeat later erasures, redactions, restrictions and removals of readers;",
            "  3. issue new API tokens to feeds.",
        ]
    )
