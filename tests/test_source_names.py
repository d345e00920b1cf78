"""A name in the source means one thing, so that a search for it finds that thing."""

import ast
from collections import defaultdict
from pathlib import Path

import casebayes

SOURCE = Path(casebayes.__file__).parent
MODULES = [path.relative_to(SOURCE) for path in SOURCE.rglob("*.py") if "migrations" not in path.parts]
# Each is the name of a database table, and of a schema that the API publishes.
SHARED = {
    "Verdict": {"web/api/supervision.py", "web/catalogue/models.py"},
    "Withdrawal": {"web/api/reports.py", "web/catalogue/models.py"},
}


def test_no_class_name_is_used_twice():
    homes = defaultdict(set)
    for module in MODULES:
        for node in ast.parse((SOURCE / module).read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].add(module.as_posix())
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == SHARED


def test_no_module_has_a_private_name():
    parts = {part for module in MODULES for part in module.with_suffix("").parts}
    assert {part for part in parts if part.startswith("_")} == {"__init__", "__main__"}
