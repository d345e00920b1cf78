"""Every example in the source's docstrings runs. Those of the public functions run in test_results.py."""

import doctest
import importlib
import inspect
from pathlib import Path

import pytest

import casebayes

SOURCE = Path(casebayes.__file__).parent
MODULES = [
    ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted(SOURCE.rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_in_docstrings_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = filter(inspect.isfunction, (getattr(casebayes, name) for name in casebayes.__all__))
    run_elsewhere = {f"{function.__module__}.{function.__name__}" for function in public}
    found = [test for test in doctest.DocTestFinder().find(importlib.import_module(module)) if test.examples]
    assert found, "the module has an example where doctest does not look"
    runner = doctest.DocTestRunner()
    assert [test.name for test in found if test.name not in run_elsewhere and runner.run(test).failed] == []
