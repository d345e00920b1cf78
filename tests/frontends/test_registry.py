"""A study is declared once, and its function, command and form agree."""

from inspect import Parameter

import pytest
import typer

import casebayes
from casebayes.cli import app
from casebayes.frontends.params import declared
from casebayes.frontends.registry import STUDIES


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_is_a_public_function(name):
    """So that test_results.py runs its example, and the Python reference lists it."""
    function = STUDIES[name].function
    assert getattr(casebayes, function.__name__) is function


@pytest.mark.parametrize("name", [name for name, study in STUDIES.items() if study.section])
def test_a_command_has_its_functions_parameters_and_defaults(name):
    study, commands = STUDIES[name], typer.main.get_command(app).commands
    command = (commands["model"].commands if study.section == "model" else commands)[name]
    options = {option.name: option for option in command.params}
    for parameter, _ in declared(study.function).values():
        assert options[parameter.name].required == (parameter.default is Parameter.empty)
        if isinstance(parameter.default, int | float | str):
            assert options[parameter.name].default == parameter.default
