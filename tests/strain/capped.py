"""Run commands, given as JSON on standard input, in one process whose memory and CPU time are capped."""

import io
import json
import resource
import sys
from contextlib import redirect_stderr

from casebayes.cli import main

MEMORY = 1536 * 2**20
CPU_SECONDS = 60


def outcome(arguments):
    sys.argv, errors = ["casebayes", *arguments], io.StringIO()
    try:
        with redirect_stderr(errors):
            main()
    except SystemExit as stopped:
        return stopped.code, errors.getvalue()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    print(json.dumps({name: outcome(arguments) for name, arguments in json.load(sys.stdin).items()}))
