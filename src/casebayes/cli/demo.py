"""The command that runs the web app over a fictional unit."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from casebayes.cli.options import PortOption, option


def demo(
    port: PortOption = 8001,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    tokens: Annotated[
        Path | None, option("FILE", "Write an API token for each role to this JSON file.")
    ] = None,
) -> None:
    """Try the web app on a throw-away fictional unit. Real data are never touched."""
    import threading
    import webbrowser

    from casebayes.web.demo.serve import Login, serve_demo

    def announce(url: str, logins: Sequence[Login]) -> None:
        print()
        for role, username, password in [("Role", "Username", "Password"), *logins]:
            print(f"  {role:<15}{username:<15}{password}")
        print("\nSign in as analyst, and look for the cases whose references start with STORY.")
        print("Ctrl+C stops the demo and deletes its data.")
        print(f"Open {url}", flush=True)
        if browser:
            # A terminal's own browser would not return until it was closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    print("Building a fictional unit. The first run compiles the engine, so it takes longer.", flush=True)
    serve_demo(port, tokens, announce)
