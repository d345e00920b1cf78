"""Generated requests get only the answers that the schema describes, and never a 500.

Set FUZZ_EXAMPLES to a number for a longer run.
"""

import os
import subprocess
import sys

from casebayes.web.api.tokens import issue

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
OPTIONS = ["--seed=1", f"--checks={CHECKS}", "--suppress-health-check=all"]


def test_generated_requests_break_nothing(live_server, transactional_db, unit, case, client, tmp_path):
    # Loading every module can take longer than schemathesis waits for a schema.
    assert client.get("/api/openapi.json").status_code == 200
    report = unit.add_report(case)
    known = f"[parameters]\ncase_id = {case.pk}\nreport_id = {report.pk}\n"
    (tmp_path / "schemathesis.toml").write_text(known)
    examples = os.environ.get("FUZZ_EXAMPLES")
    effort = ["-n", examples, "--phases=coverage,fuzzing"] if examples else ["-n", "3", "--phases=fuzzing"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{live_server.url}/api/openapi.json"]
    for user, paths in ((unit.supervisor, "--exclude-path"), (unit.auditor, "--include-path")):
        header = f"Authorization: Bearer {issue(user, 'Fuzzing')}"
        finished = subprocess.run(
            [*command, *effort, *OPTIONS, f"{paths}=/api/log", "-H", header],
            cwd=tmp_path,
            env=os.environ | {"no_proxy": "localhost,127.0.0.1"},
            capture_output=True,
            text=True,
        )
        assert finished.returncode == 0, finished.stdout + finished.stderr
        print(finished.stdout)
