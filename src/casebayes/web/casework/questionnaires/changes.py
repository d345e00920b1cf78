"""An appraisal item by item, beside the one before it."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from casebayes.model.instrument import Item
from casebayes.web.cases.models import Case
from casebayes.web.casework.questionnaires.models import Appraisal, Rating

NOT_KNOWN = "Not known"
_MORE_CONCERN = "More concern"


@dataclass(frozen=True)
class Line:
    item: Item
    rating: Rating
    now: str
    before: str = ""
    change: str = ""

    @property
    def raises_concern(self) -> bool:
        return self.change == _MORE_CONCERN


def standing(case: Case | int, instrument_id: int) -> QuerySet[Appraisal]:
    """A case's appraisals with one instrument, latest first."""
    alike = Appraisal.objects.filter(case=case, version__instrument=instrument_id, withdrawn=None)
    return alike.select_related("version").order_by("-date", "-pk")


def previous_to(appraisal: Appraisal) -> Appraisal | None:
    earlier = Q(date__lt=appraisal.date) | Q(date=appraisal.date, pk__lt=appraisal.pk)
    return standing(appraisal.case_id, appraisal.version.instrument_id).filter(earlier).first()


def lines_of(appraisal: Appraisal, previous: Appraisal | None = None) -> list[Line]:
    then = {rating.item: rating for rating in previous.ratings.all()} if previous else {}
    lines = []
    for rating in appraisal.ratings.order_by("pk").prefetch_related("reports"):
        item, old = appraisal.version.definition.items[rating.item], then.get(rating.item)
        if old:
            lines.append(Line(item, rating, _words(rating), _words(old), _change(old, rating)))
        else:
            lines.append(Line(item, rating, _words(rating), change="New item" if previous else ""))
    return lines


def dropped_items(appraisal: Appraisal, previous: Appraisal | None) -> list[str]:
    """The labels of items that were rated last time, and which this version lacks."""
    before = previous.version.definition.items if previous else {}
    return [item.label for name, item in before.items() if name not in appraisal.version.definition.items]


def _words(rating: Rating) -> str:
    scale = rating.appraisal.version.definition.scale_of(rating.item)
    return scale.words(rating.level) if rating.level else NOT_KNOWN


def _change(old: Rating, new: Rating) -> str:
    was, now = old.appraisal.version.definition, new.appraisal.version.definition
    levels, protective = now.scale_of(new.item).levels, now.items[new.item].protective
    if (was.scale_of(old.item).levels, was.items[old.item].protective) != (levels, protective):
        return "Scale changed"
    if old.level == new.level:
        return {(False, True): "Now critical", (True, False): "No longer critical"}.get(
            (old.critical, new.critical), ""
        )
    if not (old.level and new.level):
        return "Now known" if new.level else "No longer known"
    rose = levels.index(new.level) > levels.index(old.level)
    return _MORE_CONCERN if rose != protective else "Less concern"
