"""Adding versions, and finding the one that was live on a date."""

from collections.abc import Iterable
from datetime import date

from django.db.models import QuerySet

from casebayes.model import Model, parse_model, template_names, template_text
from casebayes.web.catalogue.models import Activation, CaseModel, ModelVersion
from casebayes.web.core.accounts.models import User
from casebayes.web.core.auditlog.chain import record
from casebayes.web.core.database import save_checked, writing

# Most pages ask, and Django takes far longer to write this than the database to run it.
_LIVE_VERSIONS = """
    SELECT v.id, v.text FROM catalogue_modelversion v JOIN catalogue_activation a ON a.version_id = v.id
    WHERE a.id IN (
        SELECT MAX(a.id) FROM catalogue_modelversion v JOIN catalogue_activation a ON a.version_id = v.id
        GROUP BY v.model_id
    )"""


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
    """Put the templates live in a new unit. Any other is only offered the new and changed ones."""
    with writing():
        supplied = ModelVersion.objects.filter(author=None, model__name__in=template_names())
        is_new_unit = not supplied.exists()
        for name in template_names():
            text, earlier = template_text(name), supplied.filter(model__name=name).order_by("number")
            # A model that the unit wrote under the same name is no template.
            is_own = not earlier.exists() and CaseModel.objects.filter(name=name).exists()
            if is_own or ModelVersion.objects.filter(model__name=name, text=text).exists():
                continue
            comment = "The template as supplied." if is_new_unit else "The template of a newer release."
            version = add_version(None, name, text, comment, based_on=earlier.last())
            if is_new_unit:
                Activation.objects.create(version=version)


def usable_models() -> QuerySet[CaseModel]:
    """The models that have a live version."""
    return CaseModel.objects.filter(pk__in=Activation.objects.values("version__model"))


def live_definitions() -> list[Model]:
    """Each model's live version, as the library takes it."""
    return [each.definition for each in ModelVersion.objects.raw(_LIVE_VERSIONS)]


def live_version(model: CaseModel | int, on: date | None = None) -> ModelVersion:
    """The version in force now, or at the end of a past day. Before any was, it is the first to go live."""
    history = Activation.objects.filter(version__model=model).select_related("version__model").order_by("pk")
    activation = (history.filter(date__lte=on) if on else history).last()
    return (activation or history.earliest("pk")).version
