"""The web app's speed over HTTP, on a unit of 40,000 fictional cases and 2 million reports.

The unit is built once under --home, and each run serves a copy of it. Delete the folder to build it
again. Through ``.ci/with-postgres`` it is built in that server instead.
"""

import argparse
import signal
import sys
from pathlib import Path

from served import sections
from served.site import POSTGRES, REPORTS_A_CASE, serving

TINY = 40
USUAL_HOME = Path(__file__).resolve().parents[1] / "build" / "app-benchmark"


def routes(site, home):
    large = sections.every_route(site)
    with serving(home, TINY) as small:
        tiny = sections.every_route(small)
    timed = {name: taken for name, taken in large.items() if isinstance(taken, float)}
    for name in sorted(timed, key=timed.get, reverse=True):
        beside = f"{tiny[name]:,.0f} ms" if isinstance(tiny[name], float) else tiny[name]
        print(f"{name}: {timed[name]:,.0f} ms; with {TINY} cases {beside}")
    for reason in sorted({why for why in large.values() if isinstance(why, str)} - {"answered 405"}):
        print(f"Not timed, {reason}: {', '.join(name for name, why in large.items() if why == reason)}")


def main():
    # Those that change the unit most come last.
    usual = ["start", "pages", "finding", "panel", "crowd", "routes", "version", "imports"]
    known = [*usual, "sheet"]  # Ask for this one alone: after an import, the server has chores to do.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(known)}")
    parser.add_argument("--home", type=Path, default=USUAL_HOME, help="the folder that keeps the unit")
    parser.add_argument("--cases", type=int, default=40_000)
    chosen = parser.parse_args()
    if unknown := set(chosen.sections) - set(known):
        parser.error(f"there is no section {unknown.pop()}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the server is stopped too.
    sys.stdout.reconfigure(line_buffering=True)
    with serving(chosen.home, chosen.cases) as site:
        database = "PostgreSQL" if POSTGRES else "SQLite"
        print(f"{site.size:,} cases, {site.size * REPORTS_A_CASE:,} reports, {database}")
        for name in known:
            if name in (chosen.sections or usual):
                routes(site, chosen.home) if name == "routes" else getattr(sections, name)(site)


if __name__ == "__main__":
    main()
