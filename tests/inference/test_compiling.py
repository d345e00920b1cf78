import errno
import os
import subprocess
import sys

from casebayes.kernels import kernel

OUTER = """
from casebayes.kernels import kernel
from casebayes.scratch_inner import NUMBER

@kernel
def answer():
    return NUMBER
"""


def test_compiling_is_announced_once_and_redone_when_an_imported_constant_changes(tmp_path):
    def run(number):
        (tmp_path / "scratch_inner.py").write_text(f"NUMBER = {number}\n")
        script = (
            f"import casebayes; casebayes.__path__.append({str(tmp_path)!r});"
            "from casebayes.scratch_outer import answer; print(answer())"
        )
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
        return done.stdout.strip(), done.stderr.count("Compiling the engine")

    (tmp_path / "scratch_outer.py").write_text(OUTER)
    assert [run(1), run(1), run(2)] == [("1", 1), ("1", 0), ("2", 1)]


def test_a_kernel_runs_where_it_cannot_be_cached(monkeypatch, caplog):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert kernel(lambda: 42)() == 42
    assert "NUMBA_CACHE_DIR" in caplog.text


def test_a_disk_too_full_for_the_machine_code_gives_no_traceback(run, examples, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("casebayes.inference.filtering.forward_pass", fill_the_disk)
    finished = run("assess", examples / "worked.csv", "--model", examples / "worked.toml")
    assert (finished.status, finished.err) == (2, "Error: Cannot go on: No space left on device.\n")
