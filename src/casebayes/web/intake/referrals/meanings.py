"""Saying what held reports' signals mean, where no model that could take them knows the word."""

from collections.abc import Collection
from typing import Any

from casebayes.assessment.report.labels import signal_label
from casebayes.errors import InputError
from casebayes.evidence.vocabulary import Vocabulary
from casebayes.reporting.text import sentence_case
from casebayes.tables import parse_boolean
from casebayes.web.catalogue.versions import live_version, usable_models
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import writing
from casebayes.web.intake.referrals.access import visible_referral
from casebayes.web.intake.referrals.models import HeldReport, Referral

MOST_WORDS = 100
"""How many of an item's unknown signals are asked about."""


def signal_meanings(vocabularies: Collection[Vocabulary]) -> dict[str, str]:
    """What a word in the signal column may stand for, by label."""
    meanings: dict[str, str] = {}
    for model in (each.model for each in vocabularies):
        meanings |= {name: signal_label(name, model) for name in model.signals}
        meanings |= {
            f"incident={name}": f"Incident: {model.states[name].label}" for name in model.incident_states
        }
        for name, circumstance in model.circumstances.items():
            label = sentence_case(circumstance.label)
            meanings[f"circumstance:{name}"] = f"{label}: starts, or as its value says"
            meanings[f"circumstance:{name}=stop"] = f"{label}: ends"
    return dict(sorted(meanings.items(), key=lambda pair: pair[1].casefold()))


def vocabularies_for(referral: Referral) -> list[Vocabulary]:
    """The vocabulary of the case that an item's reports name, or else that of every model."""
    models = [referral.case.model_id] if referral.case else [model.pk for model in usable_models()]
    return [Vocabulary.of(live_version(pk).definition) for pk in models]


def unknown_signals(referral: Referral, vocabularies: list[Vocabulary]) -> dict[str, str]:
    """An item's unknown signals, in order of arrival, each with the meaning given to it so far."""
    given: dict[str, str] = {}
    for cells in referral.reports.order_by("pk").values_list("cells", flat=True):
        given[cells["signal"]] = given.get(cells["signal"]) or cells.get("meaning", "")
    unknown = [word for word in given if not any(each.topic(word) for each in vocabularies)]
    return {word: given[word] for word in unknown[:MOST_WORDS]}


def give_meanings(user: User, referral: Referral, meanings: dict[str, str]) -> None:
    """The sender's word is kept beside its meaning, so that a resent report is still known."""
    with writing():
        referral = visible_referral(user, referral.pk)
        if referral.status != Referral.Status.WAITING:
            raise InputError("This item has been dealt with, so nothing was changed.")
        reports = [each for each in referral.reports.all() if each.cells["signal"] in meanings]
        for report in reports:
            report.cells["meaning"] = meanings[report.cells["signal"]]
        HeldReport.objects.bulk_update(reports, ["cells"], batch_size=500)
        record(user, "referral.give_meanings", referral.case_id, referral=referral, rows=len(reports))


def reports_as_meant(referral: Referral) -> list[dict[str, Any]]:
    """An item's reports in the model's words. A meaning holds for later reports with the same word too."""
    held = list(referral.reports.order_by("pk").values_list("cells", flat=True))
    meanings = {cells["signal"]: meaning for cells in held if (meaning := cells.pop("meaning", ""))}
    for cells in held:
        if meaning := meanings.get(cells["signal"]):
            signal, _, value = meaning.partition("=")
            # “No” to an incident or a release is not that it happened.
            if value and parse_boolean(cells.get("value") or "yes") is not True:
                continue
            cells |= {"signal": signal} | ({"value": value} if value else {})
    return held
