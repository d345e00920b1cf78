from casebayes.web.intake.referrals.priors import set_prior
from casebayes.web.intake.referrals.services import receive
from tests.web.routes import Expect

WORKERS = "analyst supervisor"


def referral(unit, user):
    return {"referral_id": receive(unit.analyst, name="Ada Fictive", summary="A threat.").pk}


def prior(unit, user):
    return {"prior_id": set_prior(unit.supervisor, "Court", unit.model, "motivated", "Audit.").pk}


EXPECTED = {
    "intake:queue": Expect(WORKERS),
    "intake:decided": Expect(WORKERS),
    "intake:new": Expect(WORKERS),
    "intake:item": Expect(WORKERS, arguments=referral),
    "intake:routes": Expect(WORKERS),
    "intake:set-prior": Expect("supervisor", arguments=lambda unit, user: {"model_id": unit.model.pk}),
    "intake:remove-prior": Expect("supervisor", "post", prior),
}
