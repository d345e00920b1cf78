"""The unit's lists of case types and tags. They sort cases for people, and no model is given them."""

from collections.abc import Iterable

from django.db.models import QuerySet

from casebayes.errors import Fault, InputError, quote
from casebayes.web.cases.models import Label, fold_name
from casebayes.web.core.access import SUPERVISORS
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import field_faults, writing

MOST_OF_A_KIND = 100
"""In use at once. Retired ones do not count."""
SEPARATORS = ";|"
"""What parts several names in one cell of a spreadsheet."""


def labels_in_use(kind: Label.Kind) -> QuerySet[Label]:
    return Label.objects.filter(kind=kind, retired=False)


def add_label(user: User, kind: Label.Kind, name: str) -> Label:
    SUPERVISORS.require(user)
    with writing():
        label = Label(kind=kind)
        _require_room(label)
        _save_as(label, name)
        record(user, "label.add", label=label)
    return label


def change_label(user: User, label: Label, name: str | None = None, retired: bool | None = None) -> Label:
    """Rename one, retire it or bring it back. Retired, it stays on the cases that have it."""
    SUPERVISORS.require(user)
    with writing():
        label = Label.objects.get(pk=label.pk)
        if name is not None and name != label.name:
            _save_as(label, name)
            record(user, "label.rename", label=label)
        if retired is not None and retired != label.retired:
            if not retired:
                _require_room(label)
            label.retired = retired
            label.save()
            record(user, "label.retire" if retired else "label.restore", label=label)
    return label


def label_faults(case_type: Label | None, tags: Iterable[Label], in_use: Iterable[Label]) -> list[Fault]:
    """What is wrong with giving these to a case that does not have them yet."""
    given = [("case_type", Label.Kind.TYPE, case_type), *(("tags", Label.Kind.TAG, tag) for tag in tags)]
    return [
        Fault(field, f"{quote(label.name)} is not a {kind.label.lower()} in use; choose from the list")
        for field, kind, label in given
        if label and (label.kind != kind or label not in in_use)
    ]


def _require_room(label: Label) -> None:
    if labels_in_use(Label.Kind(label.kind)).count() >= MOST_OF_A_KIND:
        raise InputError(f"The list has {MOST_OF_A_KIND} in use, which is the most. Retire one first.")


def _save_as(label: Label, name: str) -> None:
    label.name = " ".join(name.split())
    faults = field_faults(label)
    if set(SEPARATORS) & set(name):
        faults.append(Fault("name", "cannot hold ; or |, which part one name from the next in a spreadsheet"))
    others = Label.objects.filter(kind=label.kind).exclude(pk=label.pk)
    if not faults and (same := others.filter(folded_name=fold_name(name)).first()):
        where = "among the retired ones; bring it back instead" if same.retired else "on the list already"
        faults.append(Fault("name", f"{quote(same.name)} is {where}"))
    if faults:
        raise InputError("Nothing was saved:", faults)
    label.save()
