from casebayes.web.intake.referrals.links import make_link
from casebayes.web.intake.referrals.priors import set_prior
from casebayes.web.intake.referrals.services import receive
from casebayes.web.intake.referrals.submission import submit
from casebayes.web.intake.referrals.triage import decline
from tests.web.routes import ANYONE, Expect

WORKERS = "analyst supervisor"


def received(unit):
    return receive(unit.analyst, name="Ada Fictive", summary="A threat.", team=unit.team)


def referral(unit, user):
    return {"referral_id": received(unit).pk}


def link(unit, user=None):
    return make_link(unit.supervisor, unit.team, "Ward staff", "Ring 999.")


def declined(unit, user):
    item = received(unit)
    decline(unit.analyst, item, "Not ours.")
    return {"referral_id": item.pk}


def file(unit, user):
    item = submit(link(unit), "192.0.2.1", "", [("a.txt", b"A letter.")], summary="A threat.").referral
    return {"referral_id": item.pk, "file_id": item.files.get().pk}


def link_id(unit, user):
    return {"link_id": link(unit).pk}


def prior(unit, user):
    return {"prior_id": set_prior(unit.supervisor, "Court", unit.model, "motivated", "Audit.").pk}


EXPECTED = {
    "intake:queue": Expect(WORKERS),
    "intake:decided": Expect(WORKERS),
    "intake:new": Expect(WORKERS),
    "intake:item": Expect(WORKERS, arguments=referral),
    "intake:undo": Expect(WORKERS, arguments=declined),
    "intake:file": Expect(WORKERS, arguments=file),
    "intake:links": Expect("supervisor"),
    "intake:revoke-link": Expect("supervisor", arguments=link_id),
    "refer": Expect(ANYONE, arguments=lambda unit, user: {"token": link(unit).token}),
    "api:undo-referral": Expect(WORKERS, "post", declined, status=422, token=True),
    "api:list-referral-links": Expect("supervisor", token=True),
    "api:post-referral-link": Expect("supervisor", "post", status=422, token=True),
    "api:revoke-referral-link": Expect("supervisor", "post", link_id, token=True),
    "intake:routes": Expect(WORKERS),
    "intake:set-prior": Expect("supervisor", arguments=lambda unit, user: {"model_id": unit.model.pk}),
    "intake:remove-prior": Expect("supervisor", "post", prior),
}
