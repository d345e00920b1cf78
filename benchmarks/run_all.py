"""Run every speed benchmark in turn. Those that need the public data sets say so if the folder is missing.

Run: make bench, or python benchmarks/run_all.py [FOLDER]
"""

import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent

if __name__ == "__main__":
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else HERE.parent.parent / "shared" / "outside"
    runs = [["engine.py"], ["commands.py"], ["audit.py"], ["allocation.py"], ["app.py"]]
    runs += [["learning.py", data]] * data.is_dir()
    if not data.is_dir():
        print(f"Leaving out learning, cegpy and msm: there are no data sets in {data}.")
    elif shutil.which("Rscript"):
        runs += [["stages.py", data], ["fit.py", "msm", data]]
    else:
        print("Leaving out msm: install R and its msm package (r-cran-msm on Debian).")
        runs += [["stages.py", data]]
    failed = []
    for script, *arguments in runs:
        print(f"\n== {script}", flush=True)
        if subprocess.run([sys.executable, HERE / script, *arguments], check=False).returncode:
            failed.append(script)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
