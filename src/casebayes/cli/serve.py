"""Commands that run the web app and check its audit log."""

from dataclasses import asdict
from typing import Annotated

import typer

from casebayes.cli.menu import group
from casebayes.cli.options import (
    Format,
    FormatOption,
    PortOption,
    option,
)
from casebayes.cli.output import print_json

log_app = group("log", "Check the web app's audit log.")


def serve(
    port: PortOption = 8000,
    host: Annotated[
        str,
        option("ADDRESS", "The address to listen on. Beyond loopback, set CASEBAYES_URL."),
    ] = "127.0.0.1",
    jobs: Annotated[bool, typer.Option(help="Run background jobs in this server.")] = True,
    processes: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=64, help="Processes for pages. By default one a core, up to 8."),
    ] = None,
) -> None:
    """Run the web app, with its data under CASEBAYES_HOME."""
    from casebayes.web import server
    from casebayes.web.core import environment

    def announce(url: str) -> None:
        invitation = "To create the administrator, open" if "?code=" in url else "Open"
        print(f"casebayes is running, with its files in {environment.home()}. Ctrl+C stops it.")
        print(f"{invitation} {url}", flush=True)

    server.serve(host, port, on_ready=announce, run_jobs=jobs, processes=processes)


def recover(username: Annotated[str, typer.Argument(help="The administrator's username.")]) -> None:
    """Let a locked-out administrator back in, with a temporary password."""
    from casebayes.web import startup

    startup.open_existing()
    from casebayes.web.governance.administration import services

    print(f"Sign in with this temporary password, and then choose your own: {services.recover(username)}")


@log_app.command()
def verify(
    expect: Annotated[
        str | None,
        option("DIGEST", "A digest from an earlier check, which must still be there."),
    ] = None,
    output: FormatOption = Format.TABLE,
) -> None:
    """Check that no entry has been altered or removed. Exits with 1 if one has."""
    from casebayes.web import startup

    startup.open_existing()
    from casebayes.web.core.auditlog import chain

    verdict = chain.verify(expect)
    if output is Format.JSON:
        print_json({"intact": not verdict.fault, **asdict(verdict)})
    elif verdict.fault:
        print(f"The log is NOT intact: {verdict.fault}.")
    else:
        print(f"The log is intact. Entries: {verdict.entries:,}. Latest digest: {verdict.digest or 'none'}")
        print("Keep the digest away from this server, and give it to --expect next time.")
    if verdict.fault:
        raise typer.Exit(1)
