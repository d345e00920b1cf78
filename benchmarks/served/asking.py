"""How to ask the routes for which the tests' address, and a form filled in anyhow, lead to no real work."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from casebayes.model.instrument import example_text
from casebayes.web.cases.attention import ReasonKind, raise_reason
from casebayes.web.cases.models import Case, Review
from casebayes.web.catalogue.versions import live_version
from casebayes.web.core.jobs.worker import Worker
from casebayes.web.intake.imports.services import send
from casebayes.web.intake.referrals.priors import set_prior
from casebayes.web.intake.referrals.services import receive
from casebayes.web.modelling.workshop import drafts
from casebayes.web.panel.services.rulings import add_ruling
from served import fiction
from served.visitor import PASSWORD
from tests.web.casework.drafts.tabs import Tab

WHY, _TODAY, _WORD = "To time it.", str(date.today()), fiction.vocabulary()[1000]
_NEW_PASSWORD = dict.fromkeys(["new_password1", "new_password2"], "another fictional password")
_REPORT = {"signal": "weapon_sought", "value": "yes"}
_FACT = {"signal": "threat_made", "value": "yes"}
_OTHER = {"other": fiction.reference(1), "reason": WHY}
_PERSON = {"name": "Ann Fictive", "team": "North"}
_BASIS = {"lawful_basis": "A duty", "basis_fact": "A threat."}
_HANDING = {"to": "analyst1", "note": WHY}


@dataclass(frozen=True)
class Ask:
    sent: dict | Callable | None = None
    """What a POST has besides the page's own form, or a function of the unit that gives it."""
    arguments: Callable | None = None
    """Gives the address's arguments from the unit and the user. The case's is added."""
    query: str = ""
    """It may name the ``{case}`` and its last ``{report}``."""
    success: tuple[int, ...] = ()
    """The statuses of success, if not 200 for a page and a redirect after a form."""
    untouched: bool = False
    """Whether the form's empty boxes stay empty."""
    unsent: bool = False
    """Whether to time only the page, since its form needs a mail server, a code or an earlier upload."""


def _draft(unit, user, **more):
    live = live_version(unit.model)
    return {
        "draft_id": drafts.start(unit.modeller, fiction.MODEL, fiction.slower(live.text), WHY, live).pk
    } | more


def _signals(unit, user):
    return _draft(unit, user, section="signals")


def _version(unit, user):
    draft = drafts.Draft.objects.get(pk=_draft(unit, user)["draft_id"])
    return {"version_id": drafts.submit(unit.modeller, draft.latest(), WHY).pk}


def _closed(unit, user):
    unit.close_case(unit.case)
    return {}


def _due_for_retention(unit, user):
    unit.case.reviews.create(cause=Review.Cause.RETENTION, due_on=date.today())
    return {}


def _red_flagged(unit, user):
    raise_reason(unit.case, ReasonKind.RED_FLAG, 0, "Made a threat")
    return {}


def _referral(unit, user):
    return {"referral_id": receive(user, name="Ada Fictive", summary=WHY, team=unit.team).pk}


def _checked_import(unit, user):
    sent = send(user, "reports", _rows(unit).encode())
    Worker().run_waiting()
    return {"import_id": sent.pk}


def signed_in(user):
    client = Client()
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client


def _typed_note(unit):
    return (
        Tab(signed_in(unit.analyst), reverse("casework:add-note", args=[unit.case.pk]))
        .change(text=WHY)
        .values
    )


def _references():
    return Case.objects.order_by("pk").values_list("reference", flat=True)[:1000]


def _rows(unit):
    return "case,date,signal,value\n" + "".join(f"{case},{_TODAY},threat_made,no\n" for case in _references())


def _scores(unit):
    return "score,outcome\n" + "".join(
        f"{row % 997},{row % 7 == 0:d}\n" for row in range(10 * Case.objects.count())
    )


def _upload(name, content, **more):
    return lambda unit: {"file": SimpleUploadedFile(name, content(unit).encode())} | more


_LETTER = _upload("letter.txt", lambda unit: "Dear Sir. " * 10_000)
_ANSWERED = (200,)

ASKS = {
    "accounts:code": Ask(success=(302,)),  # It is only reached from a password.
    "accounts:password": Ask({"old_password": PASSWORD} | _NEW_PASSWORD),
    "accounts:second-factor": Ask(unsent=True),
    "accounts:second-factor-off": Ask(success=(302,)),
    "accounts:set-up": Ask(success=(404,)),  # It is gone once there is an account.
    "accounts:sign-in": Ask({"username": "supervisor", "password": PASSWORD}),
    "accuracy:audit-estimates": Ask(success=_ANSWERED, untouched=True),
    "accuracy:audit-file": Ask(_upload("scores.csv", _scores), success=_ANSWERED),
    "administration:add-user": Ask({"username": "newcomer", "roles": "analyst"}, success=_ANSWERED),
    "administration:reset-password": Ask(success=_ANSWERED),
    "administration:reset-second-factor": Ask(success=(302,)),
    "administration:shadow": Ask({"mode": "off"}),
    "alerts:delivery": Ask(unsent=True),
    "api:acknowledge-escalation": Ask({"reason": WHY}),
    "api:add-action": Ask({"assignee": "analyst", "text": WHY, "due_on": _TODAY}),
    "api:add-circumstance": Ask({"name": "weapon_access", "value": "start", "date": _TODAY}),
    "api:add-facts": Ask({"facts": [_FACT]}),
    "api:add-key-date": Ask({"kind": "event", "date": _TODAY, "text": "A fair"}),
    "api:add-label": Ask({"kind": "tag", "name": "Hospital"}),
    "api:add-link": Ask(_OTHER | {"kind": "family"}),
    "api:add-party": Ask({"kind": "person", "name": "Pat"}),
    "api:answer-closure": Ask({"agree": True}),
    "api:attach-file": Ask({"any": "bytes"}, query="?name=letter.txt&report_id={report.pk}"),
    "api:deal-with-reasons": Ask({"keys": ["red_flag:0"], "outcome": WHY}, _red_flagged),
    "api:enter-document": Ask(
        {"key": "k", "date": _TODAY, "origin": "A letter", "text": WHY, "facts": [_FACT]}
    ),
    "api:escalate-case": Ask({"reason": WHY}),
    "api:hand-over-case": Ask(_HANDING),
    "api:hand-over-caseload": Ask(_HANDING | {"giver": "analyst"}),
    "api:list-log": Ask(query="?case={case.pk}"),
    "api:mark-partner-told": Ask({"report_ids": [1]}),
    "api:merge-cases": Ask(_OTHER),
    "api:move-key-date": Ask({"date": _TODAY}),
    "api:open-case": Ask(_PERSON | _BASIS | {"reference": "New", "model": fiction.MODEL}),
    "api:post-referral": Ask(_PERSON | {"summary": WHY}),
    "api:post-referral-link": Ask({"route": "Staff", "emergency": "Ring 999.", "team": "North"}),
    "api:post-reports": Ask(
        lambda unit: {
            "items": [_REPORT | {"key": "k", "case": case, "date": _TODAY} for case in _references()]
        }
    ),
    "api:preview-merge": Ask(query=f"?other={fiction.reference(1)}"),
    "api:propose-closure": Ask({"reason": WHY}),
    "api:read-agenda": Ask(query="?team=North"),
    "api:read-proposal": Ask(query="?team=North"),
    "api:reassign-action": Ask({"assignee": "analyst1"}),
    "api:search-text": Ask(query=f"?q={_WORD}"),
    "api:set-concern": Ask({"level": "high", "reason": WHY}),
    "api:set-safety-plan": Ask({"owner": "analyst", "measures": WHY, "warned": "not_yet"}),
    "api:set-shadow-mode": Ask({"on": False}),
    "api:set-summary": Ask({"text": WHY}),
    "api:tokens": Ask(success=_ANSWERED),
    "api:undo-merge": Ask({"reason": WHY}),
    "api:undo-referral": Ask({"reason": WHY}),
    "api:withdraw-document": Ask({"reason": WHY}),
    "api:withdraw-report": Ask(
        {"reason": WHY}, lambda unit, user: {"report_id": unit.add_report(unit.case).pk}
    ),
    "attachments:on-document": Ask(_LETTER),
    "attachments:on-note": Ask(_LETTER),
    "attachments:on-report": Ask(_LETTER),
    "attention:deal": Ask(arguments=_red_flagged),
    "briefs:new": Ask(success=_ANSWERED),
    "caseload:export": Ask({"format": "zip"}, success=(200, 302)),  # A job, if there are many cases.
    "caseload:open-referral": Ask(arguments=_referral),
    "casework:add-report": Ask(_REPORT, query="?signal=weapon_sought"),
    "casework:judgement": Ask({"signal": "judgement:planning", "value": "2"}),
    "casework:override": Ask({"share-planning": "100"}),
    "casework:reopen": Ask(arguments=_closed),
    "casework:value-fields": Ask(query="?signal=weapon_sought"),
    "casework:watch": Ask({"signal": "watch:weapon_sought", "value": "start"}),
    "casework:what-if-answer": Ask(_REPORT | {"date": _TODAY}, success=_ANSWERED),
    "documents:add-facts": Ask({"facts": ":threat_made"}),
    "documents:files": Ask(_LETTER, success=_ANSWERED),
    "drafts:autosave": Ask(_typed_note, success=_ANSWERED),
    "drafts:later": Ask(_typed_note),
    "imports:review": Ask({"confirm": ""}, _checked_import, untouched=True),
    "imports:start": Ask(_upload("rows.csv", _rows, kind="reports")),
    "intake:item": Ask({"reference": fiction.reference(1)}, _referral),
    "intake:remove-prior": Ask(
        arguments=lambda unit, user: {"prior_id": set_prior(user, "Court", unit.model, "grievance", WHY).pk}
    ),
    "oversight:export": Ask(success=_ANSWERED),
    "oversight:integrity": Ask(success=_ANSWERED, untouched=True),
    "oversight:log": Ask(query="?case={case.reference}"),
    "oversight:people": Ask({"name": fiction.name(1)}, success=_ANSWERED),
    "panel:edit-settings": Ask(untouched=True),
    "panel:home": Ask(success=(302,)),
    "panel:item": Ask({"action": "", "partner": "", "option": ""}),
    "panel:lift": Ask(
        arguments=lambda unit, user: {"ruling_id": add_ruling(user, unit.case, "check_in", WHY).pk}
    ),
    "panel:proposal": Ask({"case": fiction.reference(1), "option": "voluntary_support"}),
    "people:add-link": Ask(_OTHER),
    "people:check-restraint": Ask(success=(302,)),
    "people:circumstance": Ask({"signal": "circumstance:weapon_access", "value": "start"}),
    "people:merge": Ask(query=f"?other={fiction.reference(1)}"),
    "people:safety-plan": Ask({"warned": "not_yet"}),
    "questionnaires:instruments": Ask(_upload("one.toml", lambda unit: example_text())),
    "refer": Ask(success=_ANSWERED),
    "retention:erase": Ask(lambda unit: {"confirmation": unit.case.reference}),
    "retention:keep": Ask(arguments=_due_for_retention),
    "search:page": Ask(query=f"?q={_WORD}"),
    "workshop:add-part": Ask({"levels": ""}, _signals),
    "workshop:draft": Ask(arguments=_draft),
    "workshop:draft-statements": Ask(arguments=_draft),
    "workshop:file": Ask(arguments=_draft),
    "workshop:history": Ask({"restore": 1}, _draft),
    "workshop:learn-choices": Ask(unsent=True),
    "workshop:preview": Ask(arguments=_version),
    "workshop:questions": Ask(arguments=_signals),
    "workshop:remove-part": Ask(arguments=_signals, query="?part=intimidation"),
    "workshop:result": Ask(success=_ANSWERED),  # Only a study that gives a model has a form.
    "workshop:version": Ask({"action": "send-back", "reason": WHY}, _version),
}
