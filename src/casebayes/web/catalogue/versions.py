"""Adding versions, and finding the one that was live on a date."""

from collections.abc import Iterable
from datetime import date

from django.db.models import QuerySet

from casebayes.model import parse_model, template_names, template_text
from casebayes.web.catalogue.models import Activation, CaseModel, ModelVersion
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import save_checked, writing


def add_version(
    user: User | None,
    name: str,
    text: str,
    comment: str = "",
    *,
    based_on: ModelVersion | None = None,
    editors: Iterable[User] = (),
) -> ModelVersion:
    """Store the next version of a model, which is created if the name is new. It does not go live."""
    parse_model(text)
    with writing():
        model = CaseModel.objects.filter(name=name).first()
        if model is None:
            save_checked(model := CaseModel(name=name))
        number = model.versions.count() + 1
        version = ModelVersion(
            model=model, number=number, text=text, comment=comment, author=user, based_on=based_on
        )
        save_checked(version)
        # Work that nobody has approved is still its writers' own, whoever carries it on.
        earlier = based_on.editors.all() if based_on and not based_on.is_cleared else ()
        version.editors.set({*editors, *earlier, *([user] if user else [])})
        record(user, "model.add_version", version=version)
    return version


def install_templates() -> None:
    """Offer each template as a model. One that is already there is the unit's own, and is left alone."""
    with writing():
        installed = set(CaseModel.objects.values_list("name", flat=True))
        for name in template_names():
            if name not in installed:
                version = add_version(None, name, template_text(name), "The template as supplied.")
                Activation.objects.create(version=version)


def usable_models() -> QuerySet[CaseModel]:
    """The models that have a live version."""
    return CaseModel.objects.filter(pk__in=Activation.objects.values("version__model"))


def live_version(model: CaseModel | int, on: date | None = None) -> ModelVersion:
    """The version in force now, or at the end of a past day. Before any was, it is the first to go live."""
    history = Activation.objects.filter(version__model=model).select_related("version__model").order_by("pk")
    activation = (history.filter(date__lte=on) if on else history).last()
    return (activation or history.earliest("pk")).version
