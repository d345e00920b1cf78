"""Running the readers where a crash, a hang or a flood of memory harms nothing else."""

import json
import os
import signal
import subprocess
import sys
import threading
from dataclasses import asdict, dataclass

from casebayes.web.core.extraction.outcome import Extracted, Outcome

_COMMAND = [sys.executable, "-B", "-P", "-m", "casebayes.web.core.extraction"]
_VARIABLES = ("HOME", "LD_LIBRARY_PATH", "PATH", "PYTHONHOME", "PYTHONPATH", "SYSTEMROOT")
"""All that a reader is told of the environment, which may hold the server's secrets."""
_SIGNALLED = {"SIGXCPU": Outcome.TOO_LARGE} | dict.fromkeys(
    ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGTRAP", "SIGFPE"), Outcome.DAMAGED
)
_ENDED = {-getattr(signal, name): outcome for name, outcome in _SIGNALLED.items() if hasattr(signal, name)}
_readers = threading.BoundedSemaphore(2)


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 20 * 2**20
    characters: int = 500_000
    memory_bytes: int = 2**30
    cpu_seconds: int = 20
    seconds: float = 90


LIMITS = Limits()


def extract_text(name: str, data: bytes, limits: Limits = LIMITS) -> Extracted:
    """The text of a PDF, Word, email or text file. No file makes it raise. Call it outside ``writing()``."""
    if len(data) > limits.file_bytes:
        return Extracted(Outcome.TOO_LARGE)
    # Pipes leave nothing on disk, and a name among the arguments would show in the list of processes.
    heading = json.dumps({"name": name, "limits": asdict(limits)}).encode()
    try:
        with _readers:
            reader = subprocess.run(
                _COMMAND,
                input=b"\n".join([heading, data]),
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # The libraries' complaints quote the file.
                env={key: os.environ[key] for key in _VARIABLES if key in os.environ},
                timeout=limits.seconds,
            )
    except (subprocess.TimeoutExpired, OSError):
        return Extracted(Outcome.INTERRUPTED)
    if reader.returncode:
        return Extracted(_ENDED.get(reader.returncode, Outcome.INTERRUPTED))
    outcome, text = json.loads(reader.stdout)
    return Extracted(Outcome(outcome), text)
