"""Adding a unit's instruments, and recording what an assessor made of a case with one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from django.utils import timezone

from casebayes.errors import Fault, InputError, quote
from casebayes.model.instrument import parse_instrument
from casebayes.web.cases.models import Case
from casebayes.web.casework.questionnaires.models import Appraisal, Instrument, InstrumentVersion, Rating
from casebayes.web.core.access import MODELLERS, SUPERVISORS, workable_case
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import in_any_case, require_reason, save_checked, writing

KEEPERS = SUPERVISORS | MODELLERS


@dataclass(frozen=True)
class ItemAnswer:
    """One item as rated. ``reports`` are the ids of those that it rests on."""

    level: str = ""
    critical: bool = False
    note: str = ""
    reports: Sequence[int] = ()


def add_instrument(user: User, text: str) -> InstrumentVersion:
    """Store the next version of the instrument that the file names. The same file again adds nothing."""
    KEEPERS.require(user)
    name = parse_instrument(text, "The file").name.strip()
    with writing():
        instrument = Instrument.objects.filter(
            in_any_case("name", name)
        ).first() or Instrument.objects.create(name=name)
        newest = instrument.versions.order_by("number").last()
        if newest and newest.text == text:
            return newest
        version = instrument.versions.create(
            number=newest.number + 1 if newest else 1, text=text, author=user
        )
        record(user, "instrument.add_version", version=version)
    return version


def set_retired(user: User, instrument: Instrument, retired: bool) -> None:
    KEEPERS.require(user)
    with writing():
        Instrument.objects.filter(pk=instrument.pk).update(retired=retired)
        record(user, "instrument.retire" if retired else "instrument.restore", instrument=instrument)


def appraise(
    user: User,
    case: Case,
    version: InstrumentVersion,
    answers: Mapping[str, ItemAnswer],
    *,
    on: date,
    reasoning: str,
    conclusion: str = "",
) -> Appraisal:
    """Record a completed instrument. An item with no answer is not known. The same one again adds nothing."""
    with writing():
        case = workable_case(user, case.pk)
        case.require_unmerged()
        if faults := _faults(case, version, answers, on, conclusion):
            raise InputError("Nothing was saved:", faults)
        rated = {}
        for name, item in version.definition.items.items():
            answer = answers.get(name, ItemAnswer())
            critical, reports = item.critical or answer.critical, sorted(set(answer.reports))
            rated[name] = replace(answer, critical=critical, reports=reports)
        about = {"case": case, "author": user, "version": version, "date": on}
        whole = about | {"conclusion": conclusion, "reasoning": reasoning.strip()}
        for held in Appraisal.objects.filter(**whole, withdrawn=None):
            if _answers_of(held) == rated:
                return held
        save_checked(appraisal := Appraisal(**whole))
        for name, answer in rated.items():
            rating = Rating(
                appraisal=appraisal, item=name, level=answer.level, critical=answer.critical, note=answer.note
            )
            save_checked(rating)
            rating.reports.add(*answer.reports)
        Case.objects.filter(pk=case.pk).update(changed_at=timezone.now())
        record(user, "appraisal.add", case, appraisal=appraisal)
    return appraisal


def withdraw_appraisal(user: User, appraisal: Appraisal, reason: str) -> None:
    """A withdrawn appraisal stays on file, and later appraisals are no longer compared with it."""
    reason = require_reason(reason)
    with writing():
        case = workable_case(user, appraisal.case_id)
        standing = Appraisal.objects.filter(pk=appraisal.pk, withdrawn=None)
        if not standing.update(withdrawn=timezone.localdate(), withdrawal_reason=reason):
            raise InputError("This has already been withdrawn.")
        record(user, "appraisal.withdraw", case, appraisal=appraisal)


def _answers_of(appraisal: Appraisal) -> dict[str, ItemAnswer]:
    return {
        each.item: ItemAnswer(each.level, each.critical, each.note, sorted(r.pk for r in each.reports.all()))
        for each in appraisal.ratings.prefetch_related("reports")
    }


def _faults(
    case: Case, version: InstrumentVersion, answers: Mapping[str, ItemAnswer], on: date, conclusion: str
) -> list[Fault]:
    definition, faults = version.definition, []
    if Instrument.objects.filter(pk=version.instrument_id, retired=True).exists():
        faults.append(Fault("instrument", "it has been retired"))
    if on > timezone.localdate():
        faults.append(Fault("date", f"{on} is in the future"))
    if conclusion not in (definition.scales[definition.conclusion].levels if definition.conclusion else [""]):
        faults.append(Fault("conclusion", "choose one of the instrument’s conclusions"))
    for name, answer in answers.items():
        if name not in definition.items or answer.level not in ("", *definition.scale_of(name).levels):
            faults.append(
                Fault(name, f"the instrument has no such item with the level {quote(answer.level)}")
            )
    linked = {report for answer in answers.values() for report in answer.reports}
    if case.reports.filter(pk__in=linked).count() != len(linked):
        faults.append(Fault("reports", "only this case’s reports can be linked"))
    return faults
