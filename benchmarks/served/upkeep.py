"""The operator's commands, each as a whole process, and an erasure with its rewriting of the files."""

import os
import subprocess
import time
from pathlib import Path

from served.site import CASEBAYES, apart, copy_of


def erase_one():
    from casebayes.web.cases.models import Case
    from casebayes.web.core.accounts.models import User
    from casebayes.web.governance.retention.erasure import Ground, erase

    started = time.perf_counter()
    assert erase(User.objects.get(username="supervisor"), [Case.objects.latest("pk")], Ground.REQUEST)
    return time.perf_counter() - started


def time_upkeep(home, size):
    with copy_of(home, size) as settings:
        backup, seconds = Path(settings["CASEBAYES_HOME"], "copy"), {}
        for name, arguments in {
            "log verify": [],
            "recover": ["administrator"],
            "backup": [backup],
            "restore": [backup, "--yes"],
        }.items():
            started = time.perf_counter()
            command = [CASEBAYES, *name.split(), *arguments]
            subprocess.run(command, env=os.environ | settings, check=True, stdout=subprocess.DEVNULL)
            seconds[name] = time.perf_counter() - started
        seconds["erasing a case"] = apart(settings, __name__, "erase_one")
    print(f"With {size:,} cases: " + ", ".join(f"{name} {taken:.1f} s" for name, taken in seconds.items()))


def time_demo():
    started = time.perf_counter()
    command = [CASEBAYES, "demo", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            next(line for line in demo.stdout if line.startswith("Open "))
            print(f"The demo is ready after {time.perf_counter() - started:.1f} s")
        finally:
            demo.terminate()
