"""Every public function has an example that runs, and every result has the one interface."""

import doctest
import inspect
import json
import sys

import polars as pl
import pytest

import casebayes

PUBLIC = {name: getattr(casebayes, name) for name in casebayes.__all__}
FUNCTIONS = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]
LOADERS = {"load_model", "build_model", "load_policy", "build_policy"}


def run_example(name, monkeypatch):
    """Run the function's docstring, and return what the function last gave."""
    function, returned = PUBLIC[name], []

    def recorded(*arguments, **named):
        returned.append(function(*arguments, **named))
        return returned[-1]

    monkeypatch.setattr(casebayes, name, recorded)
    names = vars(sys.modules[function.__module__]) | {name: recorded}
    example = doctest.DocTestParser().get_doctest(function.__doc__, names, name, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)
    return returned[-1]


def check_interface(result, folder):
    assert isinstance(result, casebayes.Result)
    assert result.summary().strip()
    data = result.to_dict()
    assert data
    assert json.loads(json.dumps(data, allow_nan=False)).keys() == data.keys()
    frame, pandas = result.to_polars(), result.to_pandas()
    assert isinstance(frame, pl.DataFrame)
    assert (list(pandas.columns), len(pandas)) == (frame.columns, frame.height)
    assert 0 < len(repr(result)) < 1000 or "\n" in repr(result)
    assert "srcdoc" in result._repr_html_()
    for ending, start in (("html", b"<!doctype html>"), ("pdf", b"%pdf")):
        result.save(path := folder / f"report.{ending}")
        assert path.read_bytes().lower().startswith(start)


@pytest.mark.slow
@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_runs_and_gives_a_whole_result(name, monkeypatch, tmp_path):
    result = run_example(name, monkeypatch)
    if name not in LOADERS:
        check_interface(result, tmp_path)
    if name == "assess":
        check_interface(result.explain(result.cases[0]), tmp_path)
