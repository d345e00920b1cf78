"""A study is declared once, and its function, command and form agree."""

import doctest
from inspect import Parameter

import pytest
import typer

from casebayes.cli import app
from casebayes.frontends.params import declared
from casebayes.frontends.registry import STUDIES


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_the_example_in_a_docstring_runs(name):
    (example,) = doctest.DocTestFinder().find(STUDIES[name].function)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize("name", [name for name, study in STUDIES.items() if study.section])
def test_a_command_has_its_functions_parameters_and_defaults(name):
    study, commands = STUDIES[name], typer.main.get_command(app).commands
    command = (commands["model"].commands if study.section == "model" else commands)[name]
    options = {option.name: option for option in command.params}
    for parameter, _ in declared(study.function).values():
        assert options[parameter.name].required == (parameter.default is Parameter.empty)
        if isinstance(parameter.default, int | float | str):
            assert options[parameter.name].default == parameter.default
