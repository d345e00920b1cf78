"""A reader's process: a line of JSON and a file come in, and the outcome and the text go out."""

import json
import sys
from contextlib import suppress

from casebayes.web.core.extraction.isolation import Limits
from casebayes.web.core.extraction.readers import read_file


def _confine(limits: Limits) -> None:
    if sys.platform == "win32":
        return
    import resource

    for kind, soft, hard in [
        (resource.RLIMIT_CORE, 0, 0),  # A dump would hold the file, beyond the reach of erasure.
        (resource.RLIMIT_FSIZE, 0, 0),
        (resource.RLIMIT_CPU, limits.cpu_seconds, limits.cpu_seconds + 1),  # This also ends an orphan.
        (resource.RLIMIT_AS, limits.memory_bytes, limits.memory_bytes),
    ]:
        with suppress(ValueError):  # The limit is already lower, or macOS does not have it.
            resource.setrlimit(kind, (soft, hard))


if __name__ == "__main__":
    heading = json.loads(sys.stdin.buffer.readline())
    given = Limits(**heading["limits"])
    _confine(given)
    json.dump(read_file(heading["name"], sys.stdin.buffer.read(), given.characters), sys.stdout)
