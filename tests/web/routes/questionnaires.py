from casebayes.model.instrument import example_text
from casebayes.web.casework.questionnaires.instruments import add_instrument, appraise
from tests.web.factories import days_ago, template_model
from tests.web.routes import Expect

WORKERS, READERS, KEEPERS = "analyst supervisor", "analyst supervisor auditor", "supervisor modeller"


def questionnaire(unit, user):
    return {"case_id": unit.open_case(model=template_model("lone-actor")).pk, "name": "Motivation"}


def version(unit, user):
    return {"version_id": add_instrument(unit.modeller, example_text()).pk}


def instrument(unit, user):
    return {"instrument_id": add_instrument(unit.modeller, example_text()).instrument_id}


def appraisal(unit, user):
    added = add_instrument(unit.modeller, example_text())
    done = appraise(
        unit.analyst, unit.case, added, {}, on=days_ago(0), conclusion="routine", reasoning="Calm."
    )
    return {"appraisal_id": done.pk}


EXPECTED = {
    "questionnaires:list": Expect(READERS),
    "questionnaires:answer": Expect(WORKERS, arguments=questionnaire),
    "questionnaires:appraise": Expect(WORKERS, arguments=version),
    "questionnaires:appraisal": Expect(READERS, arguments=appraisal),
    "questionnaires:withdraw": Expect(WORKERS, arguments=appraisal),
    "questionnaires:instruments": Expect(KEEPERS),
    "questionnaires:example": Expect(KEEPERS),
    "questionnaires:file": Expect(KEEPERS, arguments=version),
    "questionnaires:retire": Expect(KEEPERS, "post", instrument),
}
