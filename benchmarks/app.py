"""The web app's speed, on a unit of 40,000 fictional cases and 2 million reports.

The unit is built once under --home, and each run works on a copy of it. Delete the folder to build it
again. With CASEBAYES_DATABASE_URL set, as by ``.ci/with-postgres``, the copy is made in that server.
"""

import argparse
import signal
import sys
from pathlib import Path
from statistics import median

from served import sections, upkeep
from served.site import POSTGRES, REPORTS_A_CASE, apart, copy_of, serving

TINY = 40
ROOT = Path(__file__).resolve().parents[1]
# Over HTTP. Those that change the unit most come last.
SERVED = [
    *("start", "pages", "tabs", "desks", "finding", "panel", "crowd"),
    *("exports", "version", "imports", "erasure", "crowded", "sheet"),
]
KNOWN = [*SERVED, "routes", "upkeep"]
USUAL = [name for name in KNOWN if name != "sheet"]  # Ask for that alone: an import leaves chores behind.


def routes(home, size):
    """Ends with an error if any route could not be timed."""
    sys.path.append(str(ROOT))  # For the tests' table of routes.
    with copy_of(home, TINY) as settings:
        tiny, _ = apart(settings, "served.routes", "time_all", False)
    with copy_of(home, size) as settings:
        large, long = apart(settings, "served.routes", "time_all", True)
    columns = {f"{TINY} cases": tiny, f"{size:,} cases": large, "a long case": long}
    if faults := [
        f"{label}, with {heading}: {why}"
        for heading, column in columns.items()
        for label, why in column.items()
        if isinstance(why, str)
    ]:
        sys.exit("\n".join(["These were not timed:", *faults]))
    print(f"{f'{len(large)} requests, in ms':40}", *(f"{heading:>13}" for heading in columns))
    rows = {
        label: [column.get(label) for column in columns.values()]
        for label in sorted(large, key=lambda label: -max(large[label], long.get(label, 0)))
    }
    for label, row in ({"Median": [median(column.values()) for column in columns.values()]} | rows).items():
        print(f"{label:40}", *(f"{taken:13,.0f}" for taken in row if taken))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(KNOWN)}")
    parser.add_argument("--home", type=Path, default=ROOT / "build" / "app-benchmark", help="keeps the unit")
    parser.add_argument("--cases", type=int, default=40_000)
    given = parser.parse_args()
    if unknown := set(given.sections) - set(KNOWN):
        parser.error(f"there is no section {unknown.pop()}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the server is stopped too.
    sys.stdout.reconfigure(line_buffering=True)
    chosen, database = given.sections or USUAL, "PostgreSQL" if POSTGRES else "SQLite"
    print(f"{given.cases:,} cases, {given.cases * REPORTS_A_CASE:,} reports, {database}")
    if served := [name for name in SERVED if name in chosen]:
        with serving(given.home, given.cases) as site:
            for name in served:
                if name != "start":
                    site.settle()
                getattr(sections, name)(site)
    if "routes" in chosen:
        routes(given.home, given.cases)
    if "upkeep" in chosen:
        upkeep.time_demo()
        for size in (TINY, given.cases):
            upkeep.time_upkeep(given.home, size)


if __name__ == "__main__":
    main()
