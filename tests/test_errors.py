import pickle

import pytest

from casebayes import checks
from casebayes.errors import Fault, InputError, Parameter, Remedy, trying_to

HEADING = Remedy("use", Parameter("columns", {"case": "Ref"}), "rename it")


def test_each_interface_names_a_parameter_its_own_way():
    error = InputError("Unread.", [Fault("column case", "missing", column="case", remedies=(HEADING,))])
    assert str(error).endswith("missing; use columns={'case': 'Ref'}")
    assert error.worded(lambda parameter: "“Columns”").faults[0].problem == "missing; use “Columns”"
    unoffered = error.worded(lambda parameter: None)
    assert (type(unoffered), unoffered.faults[0].problem) == (InputError, "missing; rename it")


def test_a_faulty_argument_keeps_its_key_however_it_is_worded():
    with pytest.raises(InputError) as raised:
        checks.whole("horizon_days", 0, 1, 10)
    (fault,) = raised.value.worded(lambda parameter: None).faults
    assert (fault.field, fault.where) == ("horizon_days", "horizon days")


def test_remedies_survive_the_journey_from_a_worker():
    error = pickle.loads(pickle.dumps(InputError("Unread.", remedies=[HEADING])))
    assert str(error.worded(lambda parameter: None)) == "Unread. Rename it."


def test_the_command_line_names_its_own_option(run, tmp_path):
    (tmp_path / "r.csv").write_text("Case no,date,signal,value\nA,2026-01-05,opened,\n")
    assert "--column 'case=Case no'" in run("assess", tmp_path / "r.csv", "--model", "targeted-violence").err


def test_a_refusal_by_the_system_names_its_file_once(tmp_path):
    for action in ("go on", f"read {tmp_path / 'gone'}"):
        with pytest.raises(InputError) as raised, trying_to(action):
            (tmp_path / "gone").read_bytes()
        assert str(raised.value).count("gone") == 1
